package variance

import (
	"math"
	"math/cmplx"
	"slices"
	"sync"

	"github.com/gyre-sampler/gyre/internal/panel"
)

// A correlation is the matrix Cov(y(t), y(0)) of the observable's linear forms, in the form Re Σ Tₛ(t) exp(−iθλₛ).
// The sum is over the speeds λₛ, and the angle θ is μt. Tₛ does not depend on the rotation, and is remembered.
type correlation struct {
	forms      int
	speeds     []float64
	modes      []weightedMode
	replicated bool
	// closed, if not nil, is the scalar model's r(t): then Tₛ(t) = r(t) start[s], with no rounding from the modes.
	closed func(t float64) float64
	start  []complex128

	amplitude float64 // the sum of the modes' sizes
	memory    float64 // the time in which they decay, on average

	mutex      sync.Mutex
	remembered map[[2]float64][]complex128 // by the first two times of a batch
}

type weightedMode struct {
	mode
	weight float64
	sector int     // indexes speeds
	life   float64 // after this time it is below rounding
}

func newCorrelation(d decomposition, forms int) *correlation {
	c := &correlation{forms: forms, remembered: map[[2]float64][]complex128{}}
	largest := func(vector []complex128) (size float64) {
		for _, z := range vector {
			size = max(size, cmplx.Abs(z))
		}
		return size
	}
	for _, v := range d.variants {
		for _, m := range v.modes {
			weight := v.weight
			if m.paired {
				weight *= 2
			}
			size := math.Abs(weight) * largest(m.right) * largest(m.left)
			// A slow mode must shrink further than a fast one before its integral is below rounding.
			life := (math.Log(size*float64(len(v.modes))/1e-17) + math.Log1p(cmplx.Abs(m.rate)/real(m.rate))) / real(m.rate)
			if !(life > 0) {
				continue
			}
			if !slices.Contains(c.speeds, m.speed) {
				c.speeds = append(c.speeds, m.speed)
			}
			c.modes = append(c.modes, weightedMode{m, weight, slices.Index(c.speeds, m.speed), life})
			c.amplitude, c.memory = c.amplitude+size, c.memory+size/real(m.rate)
		}
	}
	c.memory /= c.amplitude
	return c
}

// width is the number of entries of all Tₛ at one time.
func (c *correlation) width() int { return len(c.speeds) * c.forms * c.forms }

// extent returns the time after which nothing is left.
func (c *correlation) extent() (extent float64) {
	for _, m := range c.modes {
		extent = max(extent, m.life)
	}
	return extent
}

// pace returns the highest frequency of what is left at time t, and the fastest decay rate of that.
func (c *correlation) pace(t, rotation float64) (frequency, decay float64) {
	for _, m := range c.modes {
		if m.life > t {
			frequency = max(frequency, math.Abs(imag(m.rate))+math.Abs(rotation)*m.speed)
			decay = max(decay, real(m.rate))
		}
	}
	return frequency, decay
}

// cost returns the nanoseconds, roughly, that one time takes.
func (c *correlation) cost() float64 {
	entries := float64(c.forms * c.forms)
	cost := float64(len(c.speeds)) * (20 + entries)
	if c.closed == nil {
		cost += float64(len(c.modes)) * (30 + 2*entries)
	}
	return cost
}

// unturned returns the Tₛ at each of a batch of times, end to end. The result must not be changed.
func (c *correlation) unturned(times []float64) []complex128 {
	const maxRemembered = 1 << 22 // entries
	if len(times) != panel.Order {
		return c.evaluate(times)
	}
	key := [2]float64{times[0], times[1]}
	c.mutex.Lock()
	values, known := c.remembered[key]
	c.mutex.Unlock()
	if known {
		return values
	}
	values = c.evaluate(times)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if (len(c.remembered)+1)*len(values) > maxRemembered {
		clear(c.remembered)
	}
	c.remembered[key] = values
	return values
}

func (c *correlation) evaluate(times []float64) []complex128 {
	width, n := c.width(), c.forms
	values := make([]complex128, len(times)*width)
	for i, t := range times {
		matrices := values[i*width : (i+1)*width]
		if c.closed != nil {
			r := complex(c.closed(t), 0)
			for k, z := range c.start {
				matrices[k] = r * z
			}
			continue
		}
		for j := range c.modes {
			m := &c.modes[j]
			if t > m.life {
				continue
			}
			decay := cmplx.Rect(m.weight*math.Exp(-real(m.rate)*t), -imag(m.rate)*t)
			for a, right := range m.right {
				row, factor := matrices[(m.sector*n+a)*n:][:n], right*decay
				for b, left := range m.left {
					row[b] += factor * left
				}
			}
		}
	}
	return values
}

// turn sets dst to the derivative of the given order in θ of the correlation at θ, given the Tₛ at one time.
func (c *correlation) turn(dst []float64, unturned []complex128, angle float64, order int) {
	clear(dst)
	for s, speed := range c.speeds {
		sin, cos := math.Sincos(angle * speed)
		for range order {
			sin, cos = speed*cos, -speed*sin
		}
		if c.replicated { // the imaginary parts belong to conjugate modes, which cancel them
			sin = 0
		}
		for k, z := range unturned[s*len(dst):][:len(dst)] {
			dst[k] += real(z)*cos + imag(z)*sin
		}
	}
}

// replicate makes the correlation of one unrotated copy that of the first of two replicas: cos θ times as much.
func (c *correlation) replicate() {
	c.speeds, c.replicated = []float64{1}, true
	for j := range c.modes {
		c.modes[j].speed = 1
	}
}
