// No data, so the posterior is the prior.
parameters {
  real<lower=0> s;
  matrix[2, 3] m;
}
model {
  s ~ gamma(3, 1);
  to_vector(m') ~ normal([0, 10, 20, 30, 40, 50], 1);
}
generated quantities {
  int k = categorical_rng([0.2, 0.3, 0.5]');
}
