package main

// A polynomial lists its coefficients from the constant term up.
type polynomial []float64

// approximate returns a polynomial of the given degree that is nearly the best on [−radius, radius] for the power
// series with these coefficients. It is Chebyshev's economisation: each higher power is replaced by the lower ones
// that differ least from it.
func approximate(coefficient func(power int) float64, degree int, radius float64) polynomial {
	const terms = 30
	p := make(polynomial, terms)
	for power := range p {
		p[power] = coefficient(power)
	}
	for n := terms - 1; n > degree; n-- {
		// Subtract the multiple of Tₙ(x/radius) that cancels xⁿ.
		term := p[n]
		for k := 1; 2*k <= n; k++ {
			term *= -radius * radius * float64((n-2*k+2)*(n-2*k+1)) / float64(4*k*(n-k))
			p[n-2*k] -= float64(term)
		}
	}
	return p[:degree+1]
}

// approximateEven is approximate for a series in x², given and returned by powers of x².
func approximateEven(coefficient func(power int) float64, degree int, radius float64) polynomial {
	full := approximate(func(power int) float64 { return float64(1-power%2) * coefficient(power/2) }, 2*degree, radius)
	p := make(polynomial, degree+1)
	for power := range p {
		p[power] = full[2*power]
	}
	return p
}

// at emits Horner's rule.
func (p polynomial) at(x bundle) bundle {
	result := constant(p[len(p)-1]).copies(len(x))
	for power := len(p) - 2; power >= 0; power-- {
		result.mulAdd(x, constant(p[power]))
	}
	return result
}

func factorial(n int) float64 {
	product := 1.0
	for k := 2; k <= n; k++ {
		product *= float64(k)
	}
	return product
}
