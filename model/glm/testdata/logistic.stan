// Stan's fastest logistic regression, the peer of BenchmarkWellsAgainstStan.
data {
  int N, K;
  matrix[N, K] X;
  array[N] int y;
}
parameters {
  real intercept;
  vector[K] slopes;
}
model {
  y ~ bernoulli_logit_glm(X, intercept, slopes);
}
