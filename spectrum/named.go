package spectrum

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A family is a named kernel r(t; a) with at most one parameter.
type family struct {
	name, formula string
	least, most   float64 // the range of a; both 0 if there is no parameter
	compact       bool    // r is 0 from t = 1 on
	r             func(t, a float64) float64
	singlePeaked  func(a float64) bool // a theorem either way
}

func always(float64) bool { return true }

// A kernel that is an isotropic covariance in three dimensions has a single peak. That settles most of these.
var families = []family{
	{"exponential", "exp(-t)", 0, 0, false, func(t, _ float64) float64 { return math.Exp(-t) }, always},
	{"gaussian", "exp(-t^2/2)", 0, 0, false, func(t, _ float64) float64 { return math.Exp(-t * t / 2) }, always},
	{"matern", "t^A K_A(t), scaled", 0.25, 100, false, matern, always},
	{"stable", "exp(-t^A)", 0.1, 2, false, func(t, a float64) float64 { return math.Exp(-math.Pow(t, a)) }, always},
	{"cauchy", "(1 + t^2)^-A", 0.6, 1000, false,
		func(t, a float64) float64 { return math.Exp(-a * math.Log1p(t*t)) }, always},
	{"sech", "1/cosh(t)", 0, 0, false, func(t, _ float64) float64 { return 1 / math.Cosh(t) }, always},
	{"spherical", "1 - 1.5t + 0.5t^3 up to 1", 0, 0, true,
		func(t, _ float64) float64 { return (1 - t) * (1 - t) * (1 + t/2) }, always},
	{"wendland", "(1 - t)^4 (1 + 4t) up to 1", 0, 0, true,
		func(t, _ float64) float64 { return power(1-t, 4) * (1 + 4*t) }, always},
	{"triangle", "1 - t up to 1", 0, 0, true,
		func(t, _ float64) float64 { return 1 - t }, func(float64) bool { return false }},
	{"askey", "(1 - t)^A up to 1", 1, 1000, true,
		func(t, a float64) float64 { return math.Exp(a * math.Log1p(-t)) }, func(a float64) bool { return a >= 2 }},
	{"damped-cosine", "exp(-t) cos(At)", 0, 100, false,
		func(t, a float64) float64 { return math.Exp(-t) * math.Cos(a*t) },
		func(a float64) bool { return 3*a*a <= 1 }},
	{"gaussian-cosine", "exp(-t^2/2) cos(At)", 0, 100, false,
		func(t, a float64) float64 { return math.Exp(-t*t/2) * math.Cos(a*t) },
		func(a float64) bool { return a <= 1 }},
}

func (f family) usage() string {
	if f.most == 0 {
		return f.name
	}
	return f.name + ":A"
}

// A KernelName describes a kernel that [NamedKernel] knows. A stands for its parameter.
type KernelName struct{ Name, Formula string }

// KernelNames lists the named kernels.
func KernelNames() (names []KernelName) {
	for _, f := range families {
		names = append(names, KernelName{f.usage(), f.formula})
	}
	return names
}

// NamedKernel returns one of [KernelNames], such as "gaussian" or "matern:2.5".
func NamedKernel(text string) (*Kernel, error) {
	name, parameter, given := strings.Cut(text, ":")
	var known []string
	for _, f := range families {
		if known = append(known, f.usage()); !strings.EqualFold(strings.TrimSpace(name), f.name) {
			continue
		}
		if f.most == 0 {
			if given {
				return nil, fmt.Errorf("the kernel %s takes no parameter", f.name)
			}
			return f.kernel(0)
		}
		a, err := strconv.ParseFloat(strings.TrimSpace(parameter), 64)
		if err != nil || !(a >= f.least && a <= f.most) {
			return nil, fmt.Errorf("write the kernel %s as %s, with A from %g to %g", f.formula, f.usage(), f.least, f.most)
		}
		return f.kernel(a)
	}
	return nil, fmt.Errorf("there is no kernel %q: choose from %s", text, strings.Join(known, ", "))
}

func (f family) kernel(a float64) (*Kernel, error) {
	var breaks []float64
	if f.compact {
		breaks = []float64{1}
	}
	k, err := NewKernel(func(t float64) float64 {
		if f.compact && t >= 1 {
			return 0
		}
		return f.r(t, a)
	}, breaks...)
	switch {
	case err != nil:
		return nil, err
	case f.singlePeaked(a):
		k.verdict = Verdict{Shape: SinglePeaked}
	case k.verdict.Shape != Rises:
		k.verdict = Verdict{Shape: Rises}
	}
	return k, nil
}

// matern returns a multiple of t^ν K_ν(t): the integral of u^ν exp(−u − t²/4u) over log u. The integrand dies
// doubly exponentially, so the trapezoid rule is exact to rounding.
func matern(t, nu float64) (sum float64) {
	step := 0.2 / math.Sqrt(1+(nu+t)/8)
	peak := math.Log((nu + math.Hypot(nu, t)) / (2 * nu)) // of log(u/ν)
	for _, direction := range []float64{1, -1} {
		for k := max(0, direction); ; k++ {
			x := peak + direction*k*step
			term := math.Exp(nu*(x-math.Expm1(x)) - t*t/(4*nu)*math.Exp(-x))
			if sum += term; !(term > 1e-18*sum) {
				break
			}
		}
	}
	return step * sum
}
