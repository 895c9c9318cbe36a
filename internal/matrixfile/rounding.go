package matrixfile

import (
	"bytes"
	"math"
	"strconv"

	"gonum.org/v1/gonum/mat"
)

// Exact is the [Rounding] of a matrix that was saved with all its digits.
const Exact = 0x1p-53

// Rounding returns the error that saving left in a matrix's entries, as a share of the largest. It is judged by the
// longest of a sample of entries. Whole numbers, and numbers of up to three digits, are taken as meant exactly.
func Rounding(a mat.Matrix) float64 {
	const sampleSize, mostExactDigits, singleDigits = 5000, 3, 9
	digits, whole, single, seen := 0, true, true, 0
	var buffer [32]byte
	see := func(_, _ int, v float64) {
		if v == 0 || seen >= sampleSize {
			return
		}
		mantissa, _, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], math.Abs(v), 'e', -1, 64), []byte("e"))
		digits, seen = max(digits, len(mantissa)-1), seen+1
		whole, single = whole && v == math.Trunc(v), single && v == float64(float32(v))
	}
	rows, cols := a.Dims()
	for i := range min(rows, cols, sampleSize/2) {
		see(i, i, a.At(i, i))
	}
	EachEntry(a, see)
	switch {
	case whole || digits <= mostExactDigits:
		return Exact
	case single && digits > singleDigits:
		return 0x1p-24
	}
	return max(Exact, 5*math.Pow10(-digits))
}
