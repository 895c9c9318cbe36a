package gaussian_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func square(entries ...float64) *mat.Dense {
	n := int(math.Sqrt(float64(len(entries))))
	return mat.NewDense(n, n, entries)
}

func product(factors ...mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Product(factors...)
	return &p
}

func inverse(a mat.Matrix) *mat.Dense {
	var m mat.Dense
	return must(&m, m.Inverse(a))
}

var (
	precision = square(2, 1, 1, 3)
	mass      = square(1, 0.25, 0.25, 4)
	turn      = square(0, -1, 1, 0)
)

func TestSkewIsSplitIntoPlanesAndKernel(t *testing.T) {
	blocks := must(gaussian.Speeds(9, 2, -0.5, 0, 2)).Matrix()
	var qr mat.QR
	var basis mat.Dense
	dense := mat.NewDense(9, 9, nil)
	dense.Apply(func(i, j int, _ float64) float64 { return math.Sin(float64((i + 1) * (j*j + 2))) }, dense)
	qr.Factorize(dense)
	qr.QTo(&basis)
	for _, j := range []*mat.Dense{blocks, product(&basis, blocks, basis.T())} {
		skew := must(gaussian.NewSkew(j))
		var speeds []float64
		for _, plane := range skew.Planes() {
			speeds = append(speeds, plane.Speed)
		}
		slices.Sort(speeds)
		if !floats.EqualApprox(speeds, []float64{0.5, 2, 2}, 1e-14) || speeds[1] != speeds[2] || len(skew.Kernel()) != 3 {
			t.Errorf("got the speeds %v and a kernel of %d", speeds, len(skew.Kernel()))
		}
		if !mat.EqualApprox(skew.Matrix(), j, 1e-14) {
			t.Errorf("the planes rebuild\n%v", mat.Formatted(skew.Matrix()))
		}
	}
	if blocks.At(1, 0) != 2 || blocks.At(3, 2) != -0.5 {
		t.Errorf("the speeds give\n%v", mat.Formatted(blocks))
	}
}

// Undoing the whitening must give the drift as Duncan, Nüsken and Pavliotis write it.
func TestDriftIsTheWhitenedGeneralDynamics(t *testing.T) {
	const mu = 0.7
	friction, j2 := square(3, 1, 1, 1), square(0, 2, -2, 0)
	s := must(gaussian.New(gaussian.Model{
		Covariance: inverse(precision), Mass: mass, FrictionMatrix: friction, PositionSkew: turn, MomentumSkew: j2,
	}))
	join := func(a, b, c, d mat.Matrix) *mat.Dense {
		var top, bottom, whole mat.Dense
		top.Augment(a, b)
		bottom.Augment(c, d)
		whole.Stack(&top, &bottom)
		return &whole
	}
	zero, scaled := square(0, 0, 0, 0), square(mu, 0, 0, mu)
	friction.Add(friction, product(scaled, j2))
	want := join(product(scaled, turn, precision), product(square(-1, 0, 0, -1), inverse(mass)),
		precision, product(friction, inverse(mass)))
	unwhiten := join(s.Position(), zero, zero, s.Momentum())
	if got := product(unwhiten, s.Drift(mu), inverse(unwhiten)); !mat.EqualApprox(got, want, 1e-13) || s.Matched() {
		t.Errorf("the drift is\n%v\nwant\n%v", mat.Formatted(got), mat.Formatted(want))
	}
	if !mat.EqualApprox(product(s.Position(), s.Position().T()), inverse(precision), 1e-14) {
		t.Error("the whitened position is not white")
	}
}

func TestMatchedMassGivesTheScalarModel(t *testing.T) {
	s := must(gaussian.New(gaussian.Model{
		Precision: precision, Mass: precision, Friction: 1.5,
		PositionSkew: turn, MomentumSkew: product(precision, turn, precision),
	}))
	frequency, friction, ok := s.Scalar()
	got := []float64{frequency, friction, s.Skew().TopSpeed()}
	if !ok || !floats.EqualApprox(got, []float64{1, 1.5, math.Sqrt(5)}, 1e-14) {
		t.Errorf("Scalar() = %g, %g, %t", frequency, friction, ok)
	}
}

func TestTwoReplicasAreTheDefault(t *testing.T) {
	s := must(gaussian.New(gaussian.Model{Precision: square(1e-20, 0, 0, 1e20), Friction: 1}))
	if _, _, scalar := s.Scalar(); s.Replicas() != gaussian.OneReplica || !s.Matched() || scalar {
		t.Errorf("got replicas %v, matched %t, scalar %t", s.Replicas(), s.Matched(), scalar)
	}
}

func TestBadModelsAreRefused(t *testing.T) {
	plane := must(gaussian.Speeds(2, 1))
	refusals := map[string]error{}
	for words, m := range map[string]gaussian.Model{
		"the friction is 0":            {Dim: 1},
		"the friction is NaN":          {Dim: 1, Friction: math.NaN()},
		"0 coordinates":                {Friction: 1},
		"give from 1 to":               {Friction: 1, Dim: 1 << 20},
		"2 by 1":                       {Friction: 1, Mass: mat.NewDense(2, 1, nil)},
		"but J has 2":                  {Friction: 1, Precision: square(1), Skew: plane},
		"but the system has 3":         {Friction: 1, Precision: precision, Dim: 3},
		"NaN in row 2, column 1":       {Friction: 1, Precision: square(1, 0, math.NaN(), 1)},
		"precision is not symmetric":   {Friction: 1, Precision: square(2, 1, 0, 2)},
		"the eigenvalue -1":            {Friction: 1, Covariance: square(1, 2, 2, 1)},
		"working precision":            {FrictionMatrix: square(1, 1, 1, 1)},
		"a precision and a covariance": {Friction: 1, Precision: precision, Covariance: precision},
		"friction and a friction":      {Friction: 1, FrictionMatrix: precision},
		"given twice":                  {Friction: 1, Skew: plane, Replicas: gaussian.MeanOfReplicas},
		"does not commute":             {Friction: 1, Precision: precision, Skew: plane},
		"J1 is not skew":               {Friction: 1, PositionSkew: square(0, 1, 1, 0)},
		"commute with the stiffness (J": {
			Friction: 1, Precision: square(1, 0, 0, 0, 2, 0, 0, 0, 1e15), Skew: must(gaussian.Speeds(3, 1)),
		},
	} {
		_, refusals[words] = gaussian.New(m)
	}
	_, refusals["the diagonal must be 0"] = gaussian.NewSkew(square(1, -1, 1, 0))
	_, refusals["there are only 3"] = gaussian.Speeds(3, 1, 2)
	_, refusals["speed 1 is +Inf"] = gaussian.Speeds(2, math.Inf(1))
	for words, err := range refusals {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got the error %v, want one that says %q", err, words)
		}
	}
}
