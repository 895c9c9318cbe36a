// stanc 2.39 with --O1 lets both assignments change the parameters.
functions {
  real without_first(vector v) {
    vector[2] w = v;
    w[1] = 0;
    return sum(w);
  }
}
parameters {
  vector[2] a, b;
}
model {
  vector[2] u = a;
  u[1] = 5;
  target += sum(u) + sum(a) + without_first(b) + sum(b);
}
