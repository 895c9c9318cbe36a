package matrixfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"
)

const npyMagic = "\x93NUMPY"

var errNPYHeader = errors.New("the .npy header is damaged: save the array again with numpy.save")

// npyTypes are the real types, by their codes without the byte order.
var npyTypes = map[string]func(*npy.Reader) ([]float64, error){
	"f4": readAs[float32], "f8": readAs[float64],
	"i1": readAs[int8], "i2": readAs[int16], "i4": readAs[int32], "i8": readAs[int64],
	"u1": readAs[uint8], "u2": readAs[uint16], "u4": readAs[uint32], "u8": readAs[uint64],
}

func readAs[T float32 | float64 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](
	r *npy.Reader,
) ([]float64, error) {
	var stored []T
	err := r.Read(&stored)
	values := make([]float64, len(stored))
	for i, v := range stored {
		values[i] = float64(v)
	}
	return values, err
}

// parseNPY reads a number, a vector as a column, a matrix, or ASE's array of shape (N, 3, N, 3).
func parseNPY(content []byte) (g Grid, err error) {
	defer func() { // npyio slices a header without checking it
		if recover() != nil {
			err = errNPYHeader
		}
	}()
	// Version 2 gives the header's length in four bytes, which npyio would allocate unseen.
	if len(content) < 12 || content[6] == 2 && int64(binary.LittleEndian.Uint32(content[8:])) > int64(len(content)) {
		return g, errNPYHeader
	}
	rest := bytes.NewReader(content)
	reader, err := npy.NewReader(rest)
	if err != nil {
		return g, errNPYHeader
	}
	array := reader.Header.Descr
	code := strings.Trim(array.Type, "'<>|=")
	read, known := npyTypes[code]
	if !known {
		return g, fmt.Errorf("the array has the type %.20q: save real numbers, with astype(float), or a sparse matrix with "+
			"scipy.io.mmwrite", code)
	}
	rows, cols, err := npyShape(array.Shape)
	if err != nil {
		return g, err
	}
	if want := rows * cols * int(code[1]-'0'); rest.Len() != want {
		return g, fmt.Errorf("the array needs %d bytes but the file has %d: save it again, by itself", want, rest.Len())
	}
	values, err := read(reader)
	if err != nil {
		return g, err
	}
	if array.Fortran {
		values = lastIndexFastest(values, array.Shape)
	}
	for k, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return g, fmt.Errorf("row %d has %g in column %d, which is not a finite number", k/cols+1, v, k%cols+1)
		}
	}
	return Grid{Dense: mat.NewDense(rows, cols, values)}, nil
}

func npyShape(shape []int) (rows, cols int, err error) {
	size := 1
	for _, n := range shape {
		if n < 1 {
			return 0, 0, errors.New("the array is empty")
		}
		if n > MaxEntries/size {
			return 0, 0, errTooMany
		}
		size *= n
	}
	switch {
	case len(shape) < 2:
		return size, 1, nil
	case len(shape) == 2:
		return shape[0], shape[1], nil
	case len(shape) == 4 && shape[0] == shape[2] && shape[1] == shape[3]:
		return shape[0] * shape[1], shape[0] * shape[1], nil
	case len(shape) == 4 && shape[0] == shape[1] && shape[2] == shape[3]:
		return 0, 0, fmt.Errorf("the array has the shape %v: make it (N, 3, N, 3) with transpose(0, 2, 1, 3)", shape)
	}
	return 0, 0, fmt.Errorf("the array has the shape %v: give a matrix, or the shape (N, 3, N, 3)", shape)
}

// lastIndexFastest reorders an array in which the first index runs fastest.
func lastIndexFastest(values []float64, shape []int) []float64 {
	ordered := make([]float64, len(values))
	for k, v := range values {
		at := 0
		for _, n := range shape {
			at, k = at*n+k%n, k/n
		}
		ordered[at] = v
	}
	return ordered
}
