package variance

import (
	"errors"
	"fmt"
	"math"

	"github.com/gyre-sampler/gyre/internal/linalg"
)

// ErrUndefined is wrapped by the error for a quantity that does not exist for this problem, or has no known formula.
var ErrUndefined = errors.New("variance: the quantity is not defined here")

type undefinedError string

func (e undefinedError) Error() string { return string(e) }
func (e undefinedError) Unwrap() error { return ErrUndefined }

func undefined(reason string) error { return undefinedError(reason) }

// Relative errors.
const (
	precise   = 1e-10 // no other route need be tried
	tolerable = 1e-6  // beyond this, an answer is refused
)

// An estimate is a value with the likely size of its rounding error.
type estimate struct{ value, rounding float64 }

// exactly is an estimate that has lost no digits.
func exactly(value float64) estimate { return estimate{value, linalg.Epsilon * math.Abs(value)} }

func (e estimate) plus(other estimate) estimate {
	return estimate{e.value + other.value, e.rounding + other.rounding}
}

func (e estimate) within(share float64) bool { return e.rounding <= share*math.Abs(e.value) }

func (e estimate) better(value estimate) estimate {
	if value.rounding < e.rounding || math.IsNaN(e.rounding) {
		return value
	}
	return e
}

// A route is one way to a quantity.
type route func() (estimate, error)

// firstPrecise tries the routes in order until one is precise, and otherwise settles for the best that is tolerable.
// The error is relative to the value, or to scale if that is larger.
func firstPrecise(scale float64, routes ...route) (float64, error) {
	best := estimate{0, math.Inf(1)}
	var refusal error
	for _, r := range routes {
		e, err := r()
		if err != nil {
			if refusal == nil || !errors.Is(err, errNoRoute) {
				refusal = err
			}
			continue
		}
		if best = best.better(e); best.rounding <= precise*max(scale, math.Abs(best.value)) {
			break
		}
	}
	switch {
	case math.IsInf(best.rounding, 1) && refusal != nil:
		return 0, refusal
	case !(math.Abs(best.value)+best.rounding <= math.MaxFloat64):
		return 0, errors.New("the result overflows: rescale the observable or the system")
	case best.rounding > tolerable*max(scale, math.Abs(best.value)):
		return 0, fmt.Errorf("the result is %.2g give or take %.0e, as terms far larger cancel in it: give a less "+
			"extreme rotation or friction", best.value, best.rounding)
	}
	return best.value, nil
}
