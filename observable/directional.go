package observable

// A Directional takes derivatives of a part along complex directions in the space of the forms, one after another.
// It remembers those of lower order, so many sequences of directions can share a beginning. It is not safe for
// concurrent use.
type Directional struct {
	levels []level
	values [][]complex128 // the coefficients of the derivative of each order
}

// Directional returns a new Directional of the part.
func (p *Part) Directional() *Directional {
	d := &Directional{levels: p.plan().levels, values: [][]complex128{make([]complex128, len(p.terms))}}
	for i, t := range p.terms {
		d.values[0][i] = complex(t.coefficient, 0)
	}
	for _, l := range d.levels {
		d.values = append(d.values, make([]complex128, l.size))
	}
	return d
}

// Work returns the number of operations in Take for the given order.
func (d *Directional) Work(order int) int { return len(d.levels[order].edges) }

// Take differentiates the derivative of the given order, the part itself being order 0, to give the next.
func (d *Directional) Take(order int, direction []complex128) {
	from, to := d.values[order], d.values[order+1]
	clear(to)
	for _, e := range d.levels[order].edges {
		z, power := from[e.from]*direction[e.form], float64(e.power)
		to[e.to] += complex(power*real(z), power*imag(z))
	}
}

// Linear sets re and im to the forms' coefficients in the derivative whose order is one less than the degree.
func (d *Directional) Linear(re, im []float64) {
	clear(re)
	clear(im)
	last := len(d.levels) - 1
	for _, e := range d.levels[last].edges {
		re[e.form], im[e.form] = real(d.values[last][e.from]), imag(d.values[last][e.from])
	}
}
