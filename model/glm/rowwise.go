package glm

import (
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// maxBlockRows is the most rows in a block.
const maxBlockRows = 512

// A block is a run of rows. It is small enough to stay in the fastest cache from the linear predictor to the
// gradient, so that the model matrix is fetched from memory only once.
type block struct {
	q                 simd.Matrix // transposed
	y, trials, offset []float64   // the last two may be nil
}

// predict returns the linear predictor, in dst.
func (b *block) predict(dst, coefficients []float64) []float64 {
	eta := dst[:len(b.y)]
	b.q.MulVecTrans(eta, coefficients)
	if b.offset != nil {
		simd.Combine(eta, 1, eta, 1, b.offset)
	}
	return eta
}

// A kernel returns the log likelihood of a block and its derivative in the logarithm of the family's positive
// parameter. It overwrites eta with the derivatives in eta.
type kernel func(b *block, eta, scratch []float64, logPositive float64) (value, slope float64)

// rowwise is a likelihood that must visit every row.
type rowwise struct {
	blocks []block
	kernel kernel
}

// newRowwise starts from the least-squares fit to linked, the response on the scale of the linear predictor.
// Its pooled value is level.
func newRowwise(k kernel, y response, q simd.Matrix, offset, linked []float64, level float64) (*rowwise, guess) {
	const blockCells, unrolled = 2560, 16
	size := min(max(blockCells/max(q.Rows, 1)/unrolled*unrolled, 2*unrolled), maxBlockRows)
	l := &rowwise{kernel: k}
	for start := 0; start < q.Cols; start += size {
		end := min(start+size, q.Cols)
		part := func(v []float64) []float64 {
			if v == nil {
				return nil
			}
			return slices.Clone(v[start:end])
		}
		b := block{simd.NewMatrix(q.Rows, end-start), part(y.values), part(y.trials), part(offset)}
		for j := range q.Rows {
			copy(b.q.Row(j), q.Row(j)[start:end])
		}
		l.blocks = append(l.blocks, b)
	}
	if offset != nil {
		simd.Combine(linked, 1, linked, -1, offset)
		level -= simd.Sum(offset) / float64(len(offset))
	}
	theta := make([]float64, q.Rows)
	q.MulVec(theta, linked)
	return l, guess{theta: theta, level: level, unit: 1}
}

// split returns the coefficients in theta, and the logarithm of the positive parameter if there is one.
func (l *rowwise) split(theta []float64) (coefficients []float64, logPositive float64) {
	p := l.blocks[0].q.Rows
	if len(theta) > p {
		logPositive = theta[p]
	}
	return theta[:p], logPositive
}

func (l *rowwise) logLikelihood(grad, theta, scratch []float64) (total float64) {
	coefficients, logPositive := l.split(theta)
	p := len(coefficients)
	spare, part := scratch[maxBlockRows:2*maxBlockRows], scratch[2*maxBlockRows:][:p]
	clear(grad)
	for i := range l.blocks {
		b := &l.blocks[i]
		eta := b.predict(scratch, coefficients)
		value, slope := l.kernel(b, eta, spare, logPositive)
		total += value
		b.q.MulVec(part, eta)
		simd.Combine(grad[:p], 1, grad[:p], 1, part)
		if len(grad) > p {
			grad[p] += slope
		}
	}
	return total
}

// addInformation adds QᵀWQ. It finds each row's weight by differencing the kernel, so that families need no more code.
func (l *rowwise) addInformation(dst simd.Matrix, theta []float64) {
	const step = 1e-3
	coefficients, logPositive := l.split(theta)
	p := len(coefficients)
	work, weighted, part := simd.NewMatrix(3, maxBlockRows), make([]float64, len(l.blocks[0].q.Data)), simd.NewMatrix(p, p)
	for i := range l.blocks {
		b := &l.blocks[i]
		below := b.predict(work.Row(0), coefficients)
		above := work.Row(1)[:len(below)]
		simd.Affine(above, 1, below, step)
		l.kernel(b, below, work.Row(2), logPositive)
		l.kernel(b, above, work.Row(2), logPositive)
		simd.Combine(below, 1, below, -1, above)
		wq := simd.Matrix{Rows: p, Cols: len(below), Data: weighted}
		for j := range p {
			simd.Mul(wq.Row(j), b.q.Row(j), below)
		}
		simd.MulTrans(part, wq, b.q)
		simd.Combine(dst.Data, 1, dst.Data, 1/step, part.Data)
	}
}

func (*rowwise) volume() float64 { return 0 }

func newLogistic(y response, q simd.Matrix, offset []float64) (likelihood, guess, error) {
	logOdds := func(successes, trials float64) float64 {
		return math.Log((successes + 0.5) / (trials - successes + 0.5))
	}
	linked, trials := make([]float64, q.Cols), float64(q.Cols)
	k := func(b *block, eta, _ []float64, _ float64) (float64, float64) { return simd.Bernoulli(eta, b.y), 0 }
	if y.trials == nil {
		simd.Affine(linked, 2*logOdds(1, 1), y.values, logOdds(0, 1))
	} else {
		for row, n := range y.trials {
			linked[row] = logOdds(y.values[row], n)
		}
		trials = simd.Sum(y.trials)
		k = func(b *block, eta, _ []float64, _ float64) (float64, float64) {
			value, _ := simd.Binomial(eta, b.y, b.trials)
			return value, 0
		}
	}
	l, g := newRowwise(k, y, q, offset, linked, logOdds(simd.Sum(y.values), trials))
	return l, g, nil
}

func newPoisson(y response, q simd.Matrix, offset []float64) (likelihood, guess, error) {
	k := func(b *block, eta, _ []float64, _ float64) (float64, float64) { return simd.Poisson(eta, b.y), 0 }
	l, g := newLogLinear(k, y, q, offset)
	return l, g, nil
}

func newLogLinear(k kernel, y response, q simd.Matrix, offset []float64) (*rowwise, guess) {
	linked := make([]float64, q.Cols)
	simd.Affine(linked, 1, y.values, 0.5)
	simd.Log(linked, linked)
	return newRowwise(k, y, q, offset, linked, math.Log((simd.Sum(y.values)+0.5)/float64(q.Cols)))
}
