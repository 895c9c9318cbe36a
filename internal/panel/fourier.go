package panel

import "math"

// A Table is a function made of panels.
type Table []Panel

// Add appends a copy of p.
func (t *Table) Add(p *Panel) { *t = append(*t, *p) }

// Fourier returns the integrals of the function times cos ξt, sin ξt and 1 − cos ξt, for ξ ≥ 0. Each polynomial is
// integrated exactly (Filon's method), so neither the work nor the error grows with ξ.
func (t Table) Fourier(xi float64) (cosine, sine, drop float64) {
	var j [Order]float64
	for i := range t {
		p := &t[i]
		x := xi * p.Radius
		if x > 1e100 {
			drop += p.Integral()
			continue
		}
		// The integral of Pₖ(s) exp(ixs) over [−1, 1] is 2iᵏ jₖ(x).
		sphericalBessel(&j, x)
		var even, odd float64 // without k = 0
		for k := Order - 1; k > 0; k-- {
			term := p.legendre[k] * j[k] * float64(1-k&2)
			if k%2 == 0 {
				even += term
			} else {
				odd += term
			}
		}
		sinHalf, cosHalf := math.Sincos(xi * p.Centre / 2)
		sin, versine := 2*sinHalf*cosHalf, 2*sinHalf*sinHalf
		cos, mean, width := 1-versine, p.legendre[0], 2*p.Radius
		rest := cos*even - sin*odd
		cosine += width * (cos*mean*j[0] + rest)
		sine += width * (sin*(mean*j[0]+even) + cos*odd)
		drop += width * (mean*(versine+cos*oneMinusSinc(x, &j)) - rest)
	}
	return cosine, sine, drop
}

// oneMinusSinc returns 1 − j₀(x). For small x it uses Σ(2k+1)jₖ² = 1, which needs no subtraction.
func oneMinusSinc(x float64, j *[Order]float64) float64 {
	if x > 1 {
		return 1 - j[0]
	}
	sum := 0.0
	for k := 10; k > 0; k-- {
		sum += float64(2*k+1) * j[k] * j[k]
	}
	return sum / (1 + j[0])
}

// sphericalBessel sets j[k] = jₖ(x). The recurrence is stable upwards while k < x, and downwards beyond.
func sphericalBessel(j *[Order]float64, x float64) {
	turn := int(min(x, Order-1))
	sin, cos := math.Sincos(x)
	if j[0] = 1; x > 0 {
		j[0] = sin / x
	}
	for k, previous := 1, cos/x; k <= turn; k++ {
		j[k], previous = float64(2*k-1)/x*j[k-1]-previous, j[k-1]
	}
	if turn == Order-1 {
		return
	}
	for k, ratio := Order+turn, 0.0; k > turn; k-- {
		if ratio = x / (float64(2*k+1) - x*ratio); k < Order {
			j[k] = ratio
		}
	}
	for k := turn + 1; k < Order; k++ {
		j[k] *= j[k-1]
	}
}
