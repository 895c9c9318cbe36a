package stan

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/gyre-sampler/gyre/target"
)

// A density calls the library for one chain. The library reads and writes only the density's own buffers, which live
// on the heap and never move, so their addresses can wait in args and a call allocates nothing.
type density struct {
	model           *Model
	x, grad, values []float64
	logDensity      float64
	message         uintptr
	args            [7]uintptr
}

// NewDensity returns an evaluator for one chain. It is a [target.Constrainer].
func (m *Model) NewDensity() target.Density {
	const cacheLine = 16 // in float64s: keeps chains from writing to the same line
	n, k := m.dim, len(m.variables)
	memory := make([]float64, 2*n+k+2*cacheLine)[cacheLine:]
	return &density{model: m, x: memory[:n], grad: memory[n : 2*n], values: memory[2*n : 2*n+k]}
}

func address[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

func first(s []float64) uintptr { return address(unsafe.SliceData(s)) }

func (d *density) call(function uintptr, args ...uintptr) uintptr {
	d.model.lock()
	result, _, _ := purego.SyscallN(function, d.args[:copy(d.args[:], args)]...)
	d.model.unlock()
	runtime.KeepAlive(d)
	return result
}

// check returns the error of the call that gave status.
func (d *density) check(status uintptr) error {
	if int32(status) == 0 {
		return nil
	}
	message := d.message
	d.message = 0
	return d.model.lib.failure(int32(status), message)
}

func (d *density) LogDensity(grad, x []float64) (float64, error) {
	m := d.model
	if len(x) != m.dim || len(grad) != m.dim {
		return 0, fmt.Errorf("stan: %d coordinates and %d derivatives for %d parameters", len(x), len(grad), m.dim)
	}
	copy(d.x, x)
	status := d.call(m.lib.gradient, m.handle, yes, yes,
		first(d.x), address(&d.logDensity), first(d.grad), address(&d.message))
	if err := d.check(status); err != nil {
		return math.Inf(-1), err
	}
	copy(grad, d.grad)
	return d.logDensity, nil
}

// Constrain follows CmdStan: where the generated quantities reject a draw, they are NaN and the run goes on.
func (d *density) Constrain(values, x []float64, seed uint64) error {
	m := d.model
	if len(x) != m.dim || len(values) != len(m.variables) {
		return fmt.Errorf("stan: %d coordinates and %d values for %d and %d", len(x), len(values), m.dim, len(m.variables))
	}
	copy(d.x, x)
	var err error
	if m.generated > 0 {
		err = d.generate(seed)
	} else {
		err = d.constrain(no, 0)
	}
	copy(values, d.values)
	return err
}

func (d *density) generate(seed uint64) error {
	m := d.model
	rng := d.call(m.lib.newRNG, shortSeed(seed), 0)
	err := d.constrain(yes, rng)
	d.call(m.lib.freeRNG, rng)
	if !errors.Is(err, target.ErrOutOfSupport) {
		return err
	}
	m.reportGenerated.Do(func() {
		m.lib.print(fmt.Sprintf("Generated quantities are NaN in the draws where they fail. The first failure: %v\n", err))
	})
	for i := range d.values {
		d.values[i] = math.NaN()
	}
	return d.constrain(no, 0)
}

func (d *density) constrain(generated, rng uintptr) error {
	m := d.model
	status := d.call(m.lib.constrain, m.handle, yes, generated, first(d.x), first(d.values), rng, address(&d.message))
	return d.check(status)
}
