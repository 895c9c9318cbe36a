// Command gen writes the AVX2 and FMA kernels of package simd. Run it with go generate in that package.
//
// It is a module of its own, so that gyre's users need not download avo.
package main

import (
	"flag"
	"log"
	"os"
	"regexp"

	"github.com/mmcloughlin/avo/build"
)

func main() {
	build.ConstraintExpr("amd64,!purego")
	vectorKernels()
	matrixKernels()
	elementaryKernels()
	likelihoodKernels()
	normalKernels()
	build.Generate()

	// When sixteen registers are not enough, avo silently takes those that only AVX-512 has.
	text, err := os.ReadFile(flag.Lookup("out").Value.String())
	if err != nil {
		log.Fatal(err)
	}
	if name := regexp.MustCompile(`\b[XY](1[6-9]|[23]\d)\b`).Find(text); name != nil {
		log.Fatalf("a kernel uses %s, which AVX2 lacks: unroll it less", name)
	}
}
