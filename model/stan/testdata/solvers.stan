// Uses the two libraries that most models do without, SUNDIALS and TBB, and sums that depend on alignment.
functions {
  vector decay(real t, vector y, real rate) {
    return -rate * y;
  }
  real partial(array[] real slice, int start, int end, real rate) {
    return -rate * sum(slice);
  }
}
data {
  int N;
  array[N] real w;
}
parameters {
  real rate;
  vector[N] v;
}
model {
  target += ode_bdf_tol(decay, [1.0]', 0, {2.0}, 1e-10, 1e-10, 100000, rate)[1, 1];
  profile("sum") {
    real final = reduce_sum(partial, w, 1, rate); // a word that C++ gives a meaning
    target += final;
  }
  target += -sum(exp(v)) + dot_product(to_vector(w), v) * sum(w);
}
