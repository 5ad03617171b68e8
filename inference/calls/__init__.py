"""The public calls. Each binds its arguments, runs checks and has them explained."""
