package main

import (
	"fmt"
	"log"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

var labels int

// kernel emits a function whose body returns its float64 results.
func kernel(name, signature string, body func() []reg.VecVirtual) {
	build.TEXT(name+"AVX2", build.NOSPLIT, "func"+signature)
	build.Pragma("noescape")
	labels = 0
	for i, result := range body() {
		build.VMOVSD(result, address(build.ReturnIndex(i)))
	}
	build.VZEROUPPER()
	build.RET()
}

// procedure emits a function without results.
func procedure(name, signature string, body func()) {
	kernel(name, signature, func() []reg.VecVirtual { body(); return nil })
}

// argument returns the place of an argument on the stack.
func argument(name string) operand.Mem { return address(build.Param(name)) }

// word loads an integer or a pointer argument.
func word(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

func broadcast(from operand.Mem) bundle {
	return fresh(1, func(_ int, r operand.Op) { build.VBROADCASTSD(from, r) })
}

// element returns the address of base[index].
func element(base, index reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: 8}
}

// label returns a label that is new in its function.
func label(prefix string) operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprint(prefix, labels))
}

func place(l operand.LabelRef) { build.Label(string(l)) }

// countDown emits body for as long as step can be taken from left.
func countDown(left reg.Register, step int, body func()) {
	loop, done := label("loop"), label("done")
	build.SUBQ(operand.U8(step), left)
	build.JL(done)
	place(loop)
	body()
	build.SUBQ(operand.U8(step), left)
	build.JGE(loop)
	place(done)
	build.ADDQ(operand.U8(step), left)
}

// ifBit emits body to run when n has this bit set.
func ifBit(n reg.Register, bit int, body func()) {
	skip := label("skip")
	build.TESTQ(operand.U32(bit), n)
	build.JZ(skip)
	body()
	place(skip)
}

// A chunk is the run of elements that one pass of a loop's body handles.
type chunk struct {
	start reg.Register
	size  int // 1, 2 or a multiple of lanes
}

// sweep emits body over n elements: unroll registers at a time, then one register, two elements and one element.
// Such a tail beats a masked one on short vectors, because the next kernel's loads are served from its stores.
func sweep(n reg.Register, unroll int, body func(chunk)) {
	start, left := build.GP64(), build.GP64()
	build.XORL(start.As32(), start.As32())
	build.MOVQ(n, left)
	pass := func(size int) func() {
		return func() {
			body(chunk{start, size})
			if size > 1 {
				build.ADDQ(operand.U8(size), start)
			}
		}
	}
	if unroll > 1 {
		countDown(left, unroll*lanes, pass(unroll*lanes))
	}
	countDown(left, lanes, pass(lanes))
	ifBit(left, 2, pass(2))
	ifBit(left, 1, pass(1))
}

func (c chunk) registers() int { return (c.size + lanes - 1) / lanes }

func (c chunk) move(from, to operand.Op) *ir.Instruction {
	form := x86.VMOVUPD
	if c.size == 1 {
		form = x86.VMOVSD
	}
	instruction, err := form(from, to)
	if err != nil {
		log.Fatal(err)
	}
	build.Instruction(instruction)
	return instruction
}

// part returns as much of a register as the chunk fills.
func (c chunk) part(r operand.Op) operand.Op {
	if c.size < lanes {
		return lowHalf(r)
	}
	return r
}

func (c chunk) memory(base reg.Register) bundle {
	return vectorsAt(element(base, c.start), c.registers(), lanes)
}

// vectorsAt returns n operands in memory, stride elements apart.
func vectorsAt(first operand.Mem, n, stride int) bundle {
	result := make(bundle, n)
	for i := range result {
		result[i] = first.Offset(8 * stride * i)
	}
	return result
}

// load returns the chunk of an array in registers. Lanes past its end are zero.
func (c chunk) load(base reg.Register) bundle {
	from := c.memory(base)
	return fresh(len(from), func(i int, r operand.Op) {
		// A narrow load clears the rest of the register, which avo's allocator must be told.
		c.move(from[i], c.part(r)).Outputs = []operand.Op{r}
	})
}

// read is load for an operand that may stay in memory.
func (c chunk) read(base reg.Register) bundle {
	if c.size < lanes {
		return c.load(base)
	}
	return c.memory(base)
}

func (c chunk) store(base reg.Register, v bundle) {
	for i, to := range c.memory(base) {
		c.move(c.part(v[i]), to)
	}
}

// trim returns v with zeros in the lanes past the chunk's end.
func (c chunk) trim(v bundle) bundle {
	if c.size >= lanes {
		return v
	}
	result := zeros(1)
	build.VBLENDPD(operand.U8(1<<c.size-1), v[0], result[0], result[0])
	return result
}

func address(c gotypes.Component) operand.Mem {
	resolved, err := c.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return resolved.Addr
}
