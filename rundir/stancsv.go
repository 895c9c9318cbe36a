package rundir

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// maxLineBytes leaves room for about ten million columns.
const maxLineBytes = 256 << 20

// A chainReader reads one Stan CSV file, whichever program wrote it.
type chainReader struct {
	*os.File
	lines  *bufio.Scanner
	line   int
	config map[string]string // the "key = value" comments above the names
	names  []string          // of all columns, the sampler's too

	draws, divergences int
	firstDraw          string // as it is written
	cutShort           bool   // the file ends within a row
}

// openChain reads a file as far as its first draw.
func openChain(path string) (*chainReader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &chainReader{File: file, lines: bufio.NewScanner(file), config: map[string]string{}}
	r.lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	r.lines.Split(r.completeLines)
	if err := r.readHeader(); err != nil {
		_ = file.Close()
		return nil, err
	}
	return r, nil
}

// completeLines drops a last line that has no end, since its last number may have lost digits.
func (r *chainReader) completeLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if atEOF && bytes.IndexByte(data, '\n') < 0 {
		r.cutShort = r.cutShort || len(bytes.TrimSpace(data)) > 0 && data[0] != '#'
		return len(data), nil, nil
	}
	return bufio.ScanLines(data, false)
}

// next returns the next line that is not blank, or nil.
func (r *chainReader) next() []byte {
	for r.lines.Scan() {
		r.line++
		if line := bytes.TrimSpace(r.lines.Bytes()); len(line) > 0 {
			return line
		}
	}
	return nil
}

func (r *chainReader) scanError() error {
	err := r.lines.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("line %d of %s is over the limit of %d MiB", r.line+1, r.Name(), maxLineBytes>>20)
	}
	return err
}

func (r *chainReader) readHeader() error {
	for line := r.next(); line != nil; line = r.next() {
		text := strings.TrimPrefix(string(line), "\ufeff")
		comment, isComment := strings.CutPrefix(text, "#")
		if !isComment {
			for name := range strings.SplitSeq(text, ",") {
				r.names = append(r.names, strings.Trim(name, `" `))
			}
			break
		}
		if key, value, ok := strings.Cut(comment, "="); ok {
			r.config[strings.TrimSpace(key)] = strings.TrimSpace(strings.Replace(value, "(Default)", "", 1))
		}
	}
	method := r.config["method"]
	switch {
	case r.scanError() != nil:
		return r.scanError()
	case r.names == nil || method == "" && !slices.Contains(r.names, "lp__"):
		return fmt.Errorf("%s is not Stan CSV: it has no comma-separated line of names with lp__", r.Name())
	case !slices.Contains([]string{"", "sample", "sampling", "generate_quantities"}, method):
		return fmt.Errorf("%s comes from Stan's %s method, which makes no Markov chain: give the output of sampling",
			r.Name(), method)
	}
	return nil
}

func (r *chainReader) byGyre() bool { return r.config["engine"] == programName }

// variables returns the names of the model's own columns.
func (r *chainReader) variables() []string {
	return slices.DeleteFunc(slices.Clone(r.names), isSamplerColumn)
}

// warmupRows counts the rows of saved warm-up. RStan calls their number warmup, and CmdStan num_warmup.
func (r *chainReader) warmupRows() int {
	if saved, _ := strconv.ParseBool(r.config["save_warmup"]); !saved || r.config["algorithm"] == "fixed_param" {
		return 0
	}
	steps, _ := strconv.Atoi(cmp.Or(r.config["num_warmup"], r.config["warmup"]))
	thin, _ := strconv.Atoi(r.config["thin"])
	thin = max(1, thin)
	return (steps + thin - 1) / thin
}

// readDraws passes the variables of each draw after warm-up to add, which must not keep them.
func (r *chainReader) readDraws(ctx context.Context, add func(values []float64) error) error {
	isVariable := make([]bool, len(r.names))
	for i, name := range r.names {
		isVariable[i] = !isSamplerColumn(name)
	}
	divergent, warmup := slices.Index(r.names, "divergent__"), r.warmupRows()
	var values []float64
	for line := r.next(); line != nil; line = r.next() {
		if line[0] == '#' {
			continue
		}
		if warmup > 0 {
			warmup--
			continue
		}
		if n := bytes.Count(line, []byte{','}) + 1; n != len(r.names) {
			return fmt.Errorf("line %d of %s has %d values for %d columns", r.line, r.Name(), n, len(r.names))
		}
		if r.draws == 0 {
			r.firstDraw = string(line)
		}
		values = values[:0]
		for column := range r.names {
			var field []byte
			field, line, _ = bytes.Cut(line, []byte{','})
			if !isVariable[column] && column != divergent {
				continue
			}
			v, ok := parseNumber(field)
			switch {
			case !ok:
				return fmt.Errorf("line %d of %s has %.40q for %s, which is not a number",
					r.line, r.Name(), field, r.names[column])
			case isVariable[column]:
				values = append(values, v)
			case v != 0:
				r.divergences++
			}
		}
		if err := cmp.Or(context.Cause(ctx), add(values)); err != nil {
			return err
		}
		r.draws++
	}
	return r.scanError()
}

func parseNumber(field []byte) (float64, bool) {
	v, err := strconv.ParseFloat(string(field), 64)
	if err != nil { // C writes a sign on some NaNs
		v, err = strconv.ParseFloat(strings.Replace(strings.TrimSpace(string(field)), "-nan", "nan", 1), 64)
	}
	return v, err == nil
}
