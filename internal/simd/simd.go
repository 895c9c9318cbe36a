// Package simd holds the vector kernels of gyre's inner loops.
package simd

import "math/rand/v2"

// Dot returns Σ x[i] y[i].
func Dot(x, y []float64) (sum float64) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// Sum returns Σ x[i].
func Sum(x []float64) (sum float64) {
	for _, v := range x {
		sum += v
	}
	return sum
}

// Combine sets dst = a x + b y. dst may be x or y.
func Combine(dst []float64, a float64, x []float64, b float64, y []float64) {
	for i := range dst {
		dst[i] = a*x[i] + b*y[i]
	}
}

// Affine sets dst = a x + b. dst may be x.
func Affine(dst []float64, a float64, x []float64, b float64) {
	for i := range dst {
		dst[i] = a*x[i] + b
	}
}

// Mul sets dst[i] = x[i] y[i]. dst may be x or y.
func Mul(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

// MulAdd sets dst[i] = x[i] y[i] + z[i]. dst may be any of them.
func MulAdd(dst, x, y, z []float64) {
	for i := range dst {
		dst[i] = x[i]*y[i] + z[i]
	}
}

// LaggedProducts adds Σ x[t] x[t+k] to dst[k], for each k below len(dst).
func LaggedProducts(dst, x []float64) {
	for k := range min(len(dst), len(x)) {
		dst[k] += Dot(x[k:], x[:len(x)-k])
	}
}

// A Matrix is stored by rows, without gaps.
type Matrix struct {
	Rows, Cols int
	Data       []float64
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix { return Matrix{rows, cols, make([]float64, rows*cols)} }

// Row returns row i, which shares m's memory.
func (m Matrix) Row(i int) []float64 { return m.Data[i*m.Cols : (i+1)*m.Cols] }

// Slice returns the rows from i up to j, which share m's memory.
func (m Matrix) Slice(i, j int) Matrix { return Matrix{j - i, m.Cols, m.Data[i*m.Cols : j*m.Cols]} }

// MulVec sets dst = m x.
func (m Matrix) MulVec(dst, x []float64) {
	for i := range dst {
		dst[i] = Dot(m.Row(i), x)
	}
}

// MulVecTrans sets dst = mᵀ x, the sum of m's rows weighted by x.
func (m Matrix) MulVecTrans(dst, x []float64) {
	clear(dst)
	for i, w := range x {
		Combine(dst, 1, dst, w, m.Row(i))
	}
}

// MulTrans sets dst = a bᵀ, the dot products of a's rows with b's.
func MulTrans(dst, a, b Matrix) {
	for i := range a.Rows {
		b.MulVec(dst.Row(i), a.Row(i))
	}
}

// A Normals is a stream of standard normal numbers. It is plain data: a copy goes on as the original would.
type Normals struct{ State rand.PCG }

// NewNormals returns a stream seeded from source.
func NewNormals(source rand.Source) Normals {
	return Normals{*rand.NewPCG(source.Uint64(), source.Uint64())}
}

// Fill overwrites dst with the next numbers of the stream.
func (n *Normals) Fill(dst []float64) {
	rng := rand.New(&n.State)
	for i := range dst {
		dst[i] = rng.NormFloat64()
	}
}
