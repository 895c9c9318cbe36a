package glm

import (
	"maps"
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// negativeBinomial has mean μ = exp η and variance μ + μ²/φ, where φ is the shape. A row's log likelihood is that of
// y successes in y + φ trials with log odds η − log φ, plus log Γ(φ + y) − log Γ(φ).
//
// That last term does not involve η, so it is summed over distinct counts. It is log φ + log(φ + 1) + ... up to the
// length of head, and Stirling's series from there. Unlike a difference of log Γ, this stays accurate for huge φ.
type negativeBinomial struct {
	*rowwise
	head           []float64 // how many counts exceed 0, 1, 2, ...
	excess, copies []float64 // the distinct amounts by which counts exceed len(head), and how often each does
}

const longestHead = 32

func newNegativeBinomial(y response, q simd.Matrix, offset []float64) (likelihood, guess, error) {
	rows, g := newLogLinear(negativeBinomialKernel, y, q, offset)
	l := &negativeBinomial{rowwise: rows, head: make([]float64, int(min(slices.Max(y.values), longestHead)))}
	tally := map[float64]float64{}
	for _, count := range y.values {
		tally[count]++
	}
	for _, count := range slices.Sorted(maps.Keys(tally)) {
		for k := range int(min(count, longestHead)) {
			l.head[k] += tally[count]
		}
		if count > longestHead {
			l.excess, l.copies = append(l.excess, count-longestHead), append(l.copies, tally[count])
		}
	}
	// Overdispersion is strong at φ = 1 and fades once φ passes the mean, so the prior is centred between them.
	centre := math.Round(5*math.Log1p(simd.Sum(y.values)/float64(q.Cols))) / 10
	g.theta, g.positive = append(g.theta, centre), newDistribution("lognormal", centre, 2.5)
	return l, g, nil
}

func negativeBinomialKernel(b *block, eta, scratch []float64, logShape float64) (value, slope float64) {
	shape, trials := math.Exp(logShape), scratch[:len(eta)]
	simd.Affine(eta, 1, eta, -logShape)
	simd.Affine(trials, 1, b.y, shape)
	value, softplus := simd.Binomial(eta, b.y, trials)
	return value, -simd.Sum(eta) - shape*softplus
}

func (l *negativeBinomial) logLikelihood(grad, theta, scratch []float64) float64 {
	last := len(theta) - 1
	value, shape := l.rowwise.logLikelihood(grad, theta, scratch), math.Exp(theta[last])

	slope, logs := 0.0, scratch[:len(l.head)]
	for k, exceeding := range l.head {
		logs[k] = shape + float64(k)
		slope += exceeding / logs[k]
	}
	simd.Log(logs, logs)
	value += simd.Dot(logs, l.head)

	if l.excess != nil {
		from := shape + longestHead
		logFrom := math.Log(from)
		gammaFrom, digammaFrom := stirlingRemainders(from)
		for i, excess := range l.excess {
			logRatio := math.Log1p(excess / from)
			gamma, digamma := stirlingRemainders(from + excess)
			value += l.copies[i] * ((from+excess-0.5)*logRatio + excess*(logFrom-1) + gamma - gammaFrom)
			slope += l.copies[i] * (logRatio + (digamma - digammaFrom))
		}
	}
	grad[last] += shape * slope
	return value
}

// stirlingRemainders returns log Γ(x) − (x − ½) log x + x − ½ log 2π and ψ(x) − log x, for x of at least 32.
func stirlingRemainders(x float64) (gamma, digamma float64) {
	r := 1 / x
	s := r * r
	gamma = r * (1.0/12 - s*(1.0/360-s*(1.0/1260-s*(1.0/1680))))
	digamma = -r/2 - s*(1.0/12-s*(1.0/120-s*(1.0/252-s*(1.0/240))))
	return gamma, digamma
}
