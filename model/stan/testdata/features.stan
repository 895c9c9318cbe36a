// A density with a gradient that is known in closed form, and faults that the data can switch on.
functions {
  #include "parts/square.stan"
}
data {
  vector[3] y;
  int index;
  int talk;
}
transformed data {
  real noise = std_normal_rng();
}
parameters {
  real mu;
  real<lower=0> sigma;
}
transformed parameters {
  matrix[2, 3] m;
  for (i in 1:2) for (j in 1:3) m[i, j] = 10 * i + j;
}
model {
  if (talk) print("mu is ", mu);
  if (mu > 100) reject("mu is too large: ", mu);
  y ~ normal(mu, sigma);
  target += -half_square(mu) - sigma + 0 * y[index];
}
generated quantities {
  real seeded = noise;
  real z = std_normal_rng();
  real risky = normal_rng(0, mu + 100);
}
