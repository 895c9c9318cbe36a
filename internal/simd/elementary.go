package simd

import "math"

// Exp sets dst[i] = exp(x[i]), to within two units in the last place. dst may be x.
func Exp(dst, x []float64) {
	mustFit(len(x) == len(dst))
	if useAVX2 {
		expAVX2(first(dst), first(x), len(dst))
		return
	}
	for i, v := range x {
		dst[i] = math.Exp(v)
	}
}

// Log sets dst[i] = log(x[i]), to within two units in the last place. dst may be x.
func Log(dst, x []float64) {
	mustFit(len(x) == len(dst))
	if useAVX2 {
		logAVX2(first(dst), first(x), len(dst))
		return
	}
	for i, v := range x {
		if 0 < v && v < 0x1p-1022 { // math.Log is wrong for denormals on amd64
			dst[i] = math.Log(v*0x1p54) - 54*math.Ln2
		} else {
			dst[i] = math.Log(v)
		}
	}
}
