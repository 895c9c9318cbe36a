package glm_test

import (
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gyre-sampler/gyre/model/glm"
	"github.com/gyre-sampler/gyre/table"
	"github.com/gyre-sampler/gyre/target"
)

// columns holds the numbers of a table by name.
type columns map[string][]float64

func (c columns) table(tb testing.TB) *table.Table {
	tb.Helper()
	var all []table.Column
	for _, name := range slices.Sorted(maps.Keys(c)) {
		all = append(all, table.Numbers(name, c[name]))
	}
	data, err := table.New(all...)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func (c columns) model(tb testing.TB, formula, family string, priors ...string) *glm.Model {
	tb.Helper()
	m, err := glm.New(formula, c.table(tb), glm.Options{Family: family, Priors: priors})
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

// simulate returns predictors x, z and g, an offset o, and a response for each family.
func simulate(rows int) columns {
	rng, c := rand.New(rand.NewPCG(5, 6)), columns{}
	for row := range rows {
		x, z, o := 10+2*rng.NormFloat64(), rng.Float64(), rng.NormFloat64()/2
		eta := 0.4*(x-10) - z + o
		p, trials := 1/(1+math.Exp(-eta)), float64(1+row%9)
		successes := distuv.Binomial{N: trials, P: p, Src: rng}.Rand()
		rate := 20 * math.Exp(eta) * distuv.Gamma{Alpha: 2, Beta: 2, Src: rng}.Rand()
		for name, v := range map[string]float64{
			"x": x, "z": z, "o": o, "g": float64(row % 3), "s": successes, "f": trials - successes,
			"real":    eta + rng.NormFloat64(),
			"binary":  distuv.Bernoulli{P: p, Src: rng}.Rand(),
			"count":   distuv.Poisson{Lambda: math.Exp(eta), Src: rng}.Rand(),
			"clumped": distuv.Poisson{Lambda: rate, Src: rng}.Rand(),
		} {
			c[name] = append(c[name], v)
		}
	}
	return c
}

func lgamma(x float64) float64 {
	v, _ := math.Lgamma(x)
	return v
}

func negativeBinomial(y, mean, shape float64) float64 {
	return lgamma(y+shape) - lgamma(shape) - shape*math.Log1p(mean/shape) + y*math.Log(mean/(mean+shape))
}

// cases gives each family's response and the log likelihood of a row, from the textbook.
var cases = []struct {
	family, response string
	row              func(c columns, i int, eta, positive float64) float64
}{
	{"gaussian", "real", func(c columns, i int, eta, sigma float64) float64 {
		return distuv.Normal{Mu: eta, Sigma: sigma}.LogProb(c["real"][i])
	}},
	{"bernoulli", "binary", func(c columns, i int, eta, _ float64) float64 {
		return distuv.Bernoulli{P: 1 / (1 + math.Exp(-eta))}.LogProb(c["binary"][i])
	}},
	{"binomial", "cbind(s, f)", func(c columns, i int, eta, _ float64) float64 {
		return distuv.Binomial{N: c["s"][i] + c["f"][i], P: 1 / (1 + math.Exp(-eta))}.LogProb(c["s"][i])
	}},
	{"poisson", "count", func(c columns, i int, eta, _ float64) float64 {
		return distuv.Poisson{Lambda: math.Exp(eta)}.LogProb(c["count"][i])
	}},
	{"negative-binomial", "clumped", func(c columns, i int, eta, shape float64) float64 {
		return negativeBinomial(c["clumped"][i], math.Exp(eta), shape)
	}},
}

// logPrior evaluates a prior from its printed form.
func logPrior(t *testing.T, text string, x float64) float64 {
	t.Helper()
	fields := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("(, )", r) })
	var a [3]float64
	for i, field := range fields[1:] {
		a[i], _ = strconv.ParseFloat(field, 64)
	}
	if fields[0] == "flat" {
		return 0
	}
	return map[string]distuv.LogProber{
		"normal":             distuv.Normal{Mu: a[0], Sigma: a[1]},
		"student_t":          distuv.StudentsT{Nu: a[0], Mu: a[1], Sigma: a[2]},
		"cauchy":             distuv.StudentsT{Nu: 1, Mu: a[0], Sigma: a[1]},
		"double_exponential": distuv.Laplace{Mu: a[0], Scale: a[1]},
		"half_normal":        distuv.Normal{Sigma: a[0]},
		"half_cauchy":        distuv.StudentsT{Nu: 1, Sigma: a[0]},
		"exponential":        distuv.Exponential{Rate: a[0]},
		"gamma":              distuv.Gamma{Alpha: a[0], Beta: a[1]},
		"inv_gamma":          distuv.InverseGamma{Alpha: a[0], Beta: a[1]},
		"lognormal":          distuv.LogNormal{Mu: a[0], Sigma: a[1]},
	}[fields[0]].LogProb(x)
}

func randomPoint(rng *rand.Rand, dim int) []float64 {
	x := make([]float64, dim)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

func constrain(tb testing.TB, m *glm.Model, x []float64) []float64 {
	tb.Helper()
	values := make([]float64, m.Dim())
	if err := m.NewDensity().(target.Constrainer).Constrain(values, x, 0); err != nil {
		tb.Fatal(err)
	}
	return values
}

func logDensity(tb testing.TB, m *glm.Model, x []float64) (value float64, grad []float64) {
	tb.Helper()
	grad = make([]float64, m.Dim())
	value, err := m.NewDensity().LogDensity(grad, x)
	if err != nil {
		tb.Fatal(err)
	}
	return value, grad
}

func checkGradient(t *testing.T, m *glm.Model, x []float64) {
	t.Helper()
	const step = 1e-5
	_, grad := logDensity(t, m, x)
	for i, xi := range x {
		x[i] = xi + step
		above, _ := logDensity(t, m, x)
		x[i] = xi - step
		below, _ := logDensity(t, m, x)
		x[i] = xi
		if want := (above - below) / (2 * step); !(math.Abs(grad[i]-want) < 1e-5*(1+math.Abs(want))) {
			t.Errorf("gradient %d is %v, but differences give %v", i, grad[i], want)
		}
	}
}

// The density must differ by a constant from a plain sum over rows and printed priors, at the reported values.
func TestDensityAndGradient(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	positives := []string{
		"exponential(2)", "gamma(3, 2)", "inv_gamma(3, 2)", "cauchy(0, 1)", "HalfNormal(2)", "half_cauchy(3)",
	}
	for _, c := range cases {
		for variant, rows := range []int{3, 40, 41, 40, 43, 44, 45, 1203, 1030} {
			t.Run(c.family+strconv.Itoa(rows), func(t *testing.T) {
				var priors []string
				if 1 <= variant && variant <= len(positives) {
					priors = []string{"Intercept=cauchy(1, 2)", "x=flat", "z ~ laplace(0.5, 2)", "b=student_t(4, -1, 0.3)"}
					if name := map[string]string{"gaussian": "sigma", "negative-binomial": "shape"}[c.family]; name != "" {
						priors = append(priors, name+"="+positives[variant-1])
					}
				}
				data, formula := simulate(rows), c.response+" ~ x * z + offset(o)"
				if rows == 1030 {
					formula += " - 1"
				}
				m := data.model(t, formula, c.family, priors...)
				var constant float64
				for trial := range 4 {
					x := randomPoint(rng, m.Dim())
					got, _ := logDensity(t, m, x)
					if trial == 0 {
						constant = got - plainPosterior(t, m, data, x, c.row)
					} else if want := constant + plainPosterior(t, m, data, x, c.row); !(math.Abs(got-want) < 1e-8) {
						t.Errorf("log density is %v, want %v", got, want)
					}
					checkGradient(t, m, x)
				}
			})
		}
	}
}

// logJacobian is that of Constrain, up to a constant. Long differences are exact, because the coefficients are linear
// in their own coordinates, and the positive parameter is an exponential of its own alone.
func logJacobian(t *testing.T, m *glm.Model, x []float64) float64 {
	t.Helper()
	jacobian, here := mat.NewDense(len(x), len(x), nil), constrain(t, m, x)
	for i := range x {
		moved := slices.Clone(x)
		moved[i]++
		floats.SubTo(jacobian.RawRowView(i), constrain(t, m, moved), here)
	}
	logDet, _ := mat.LogDet(jacobian)
	return logDet
}

func plainPosterior(
	t *testing.T, m *glm.Model, data columns, x []float64, row func(columns, int, float64, float64) float64,
) (total float64) {
	t.Helper()
	named := map[string]float64{}
	for i, v := range constrain(t, m, x) {
		named[m.Variables()[i].String()] = v
	}
	positive, meanEta := named["sigma"]+named["shape"], 0.0
	for i, x := range data["x"] {
		z := data["z"][i]
		eta := named["Intercept"] + named["x"]*x + named["z"]*z + named["x:z"]*x*z
		meanEta += eta / float64(m.Rows())
		total += row(data, i, eta+data["o"][i], positive)
	}
	for _, prior := range m.Priors() {
		if prior.Centred {
			total += logPrior(t, prior.Distribution, meanEta)
		} else {
			total += logPrior(t, prior.Distribution, named[prior.Parameter])
		}
	}
	return total + logJacobian(t, m, x)
}

func unconstrain(t *testing.T, m *glm.Model, values map[string]float64) []float64 {
	t.Helper()
	text, err := json.Marshal(values)
	if err != nil {
		t.Fatal(err)
	}
	x, err := m.Unconstrain(text)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

// Once the shape is huge the likelihood is Poisson's, so only the prior may change with it.
func TestNegativeBinomialKeepsItsPoissonLimit(t *testing.T) {
	m := simulate(200).model(t, "clumped ~ 1", "nb", "shape=lognormal(0, 3)")
	withoutPrior := func(logShape float64) float64 {
		value, _ := logDensity(t, m, unconstrain(t, m, map[string]float64{"Intercept": 3, "shape": math.Exp(logShape)}))
		return value + logShape*logShape/18
	}
	if near, far := withoutPrior(35), withoutPrior(70); !(math.Abs(near-far) < 1e-8) {
		t.Errorf("the log likelihood moved from %v to %v", near, far)
	}
}

func TestUnconstrain(t *testing.T) {
	m := simulate(50).model(t, "real ~ log(x) + z", "", "z=normal(1, 0.3)")
	want := []float64{-3, 1.5, 0.25, 2}
	x := unconstrain(t, m, map[string]float64{"Intercept": -3, "log(x)": 1.5, "z": 0.25, "sigma": 2})
	for i, got := range constrain(t, m, x) {
		if !(math.Abs(got-want[i]) < 1e-10) {
			t.Errorf("variable %d came back as %v, want %v", i, got, want[i])
		}
	}
	mode, partial := constrain(t, m, make([]float64, 4)), constrain(t, m, unconstrain(t, m, map[string]float64{"z": 9}))
	if !(math.Abs(partial[2]-9)+math.Abs(partial[1]-mode[1])+math.Abs(partial[3]-mode[3]) < 1e-10) {
		t.Errorf("setting z alone gave %v, from the mode %v", partial, mode)
	}
	for text, want := range map[string]string{
		`{"w": 1}`: `no "w"`, `{"sigma": 0}`: "positive", `{"z": null}`: "null", `{"z": [1]}`: "object of numbers",
	} {
		if _, err := m.Unconstrain([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a message with %s", text, err, want)
		}
	}
}

func TestNoAllocation(t *testing.T) {
	for _, c := range cases {
		m := simulate(700).model(t, c.response+" ~ x + offset(o)", c.family)
		d, x, out := m.NewDensity(), make([]float64, m.Dim()), make([]float64, m.Dim())
		if n := testing.AllocsPerRun(10, func() {
			_, _ = d.LogDensity(out, x)
			_ = d.(target.Constrainer).Constrain(out, x, 0)
		}); n != 0 {
			t.Errorf("%s: %v allocations", c.family, n)
		}
	}
}
