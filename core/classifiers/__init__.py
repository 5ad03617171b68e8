"""What the generative classifiers share: class weights, and Bayes' rule over the classes."""
