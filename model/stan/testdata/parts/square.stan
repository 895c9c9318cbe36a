real half_square(real x) {
  return 0.5 * square(x);
}
