package simd

// A Matrix is stored by rows, without gaps. The result of a product must not overlap its factors.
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
func (m Matrix) MulVec(dst, x []float64) { mulVec(dst, m.Data, x, m.Rows, m.Cols) }

// MulVecTrans sets dst = mᵀ x, the sum of m's rows weighted by x.
func (m Matrix) MulVecTrans(dst, x []float64) { mulVecTrans(dst, m.Data, x, m.Rows, m.Cols) }

// The methods are inlined into calls of these, because passing a whole Matrix costs as much as a small product.

func mulVec(dst, m, x []float64, rows, cols int) {
	mustFit(len(dst) == rows && len(x) == cols && len(m) >= rows*cols)
	if useAVX2 {
		mulVecAVX2(first(dst), first(x), first(m), rows, cols)
		return
	}
	for i := range dst {
		dst[i] = Dot(m[i*cols:(i+1)*cols], x)
	}
}

func mulVecTrans(dst, m, x []float64, rows, cols int) {
	mustFit(len(dst) == cols && len(x) == rows && len(m) >= rows*cols)
	if useAVX2 && rows > 0 {
		mulVecTransAVX2(first(dst), first(m), first(x), rows, cols)
		return
	}
	clear(dst)
	for i, w := range x {
		Combine(dst, 1, dst, w, m[i*cols:(i+1)*cols])
	}
}

func (m Matrix) whole() bool { return m.Rows >= 0 && m.Cols >= 0 && len(m.Data) >= m.Rows*m.Cols }

// MulTrans sets dst = a bᵀ, the dot products of a's rows with b's.
func MulTrans(dst, a, b Matrix) {
	mustFit(dst.Rows == a.Rows && dst.Cols == b.Rows && a.Cols == b.Cols && dst.whole() && a.whole() && b.whole())
	// A panel of b stays in the second-level cache while all of a passes by.
	const panelSize = 24 << 10
	n := a.Cols
	height := max(panelSize/max(n, 1)&^3, 4)
	for j := 0; j < b.Rows; j += height {
		panel, i := b.Slice(j, min(j+height, b.Rows)), 0
		for ; useAVX2 && i+3 <= a.Rows; i += 3 {
			dotThreeRowsAVX2(&dst.Row(i)[j], dst.Cols, first(a.Row(i)), n, first(panel.Data), n, panel.Rows, n)
		}
		for ; i < a.Rows; i++ {
			panel.MulVec(dst.Row(i)[j:j+panel.Rows], a.Row(i))
		}
	}
}
