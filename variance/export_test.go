package variance

// Routes returns what each route that applies gives at a rotation, with its estimate of its own rounding.
func (c *Curve) Routes(rotation float64) (values, roundings []float64) {
	return c.each(c.routes(rotation))
}

// FastRoutes leaves out the sum over the lags, which comes last.
func (c *Curve) FastRoutes(rotation float64) (values, roundings []float64) {
	routes := c.routes(rotation)
	return c.each(routes[:len(routes)-1])
}

// Limits returns what each route gives for the limit, and Curvatures and Regularities likewise.
func (c *Curve) Limits() (values, roundings []float64) { return c.each(c.routesTo(limit)) }

func (c *Curve) Curvatures() (values, roundings []float64) { return c.each(c.routesTo(curvature)) }

func (c *Curve) Regularities() (values, roundings []float64) { return c.each(c.routesTo(regularity)) }

func (c *Curve) each(routes []route) (values, roundings []float64) {
	for _, r := range routes {
		if e, err := r(); err == nil {
			values, roundings = append(values, e.value), append(roundings, e.rounding)
		}
	}
	return values, roundings
}
