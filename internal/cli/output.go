package cli

import (
	"encoding/json"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// An answer is what a command has to say, in both forms.
type answer struct {
	// object is printed with --json. Give it a [number] for every value that may not be finite.
	object any
	// sections are printed otherwise, with blank lines between them. Each is empty or ends in a newline.
	sections []string
	// failedCheck makes the exit status 3.
	failedCheck bool
}

// print writes an answer, and returns what the command should return.
func (env *environment) print(a answer) (err error) {
	if env.json {
		encoder := json.NewEncoder(env.stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(a.object)
	} else {
		sections := slices.DeleteFunc(a.sections, func(s string) bool { return s == "" })
		_, err = io.WriteString(env.stdout, strings.Join(sections, "\n"))
	}
	if err == nil && a.failedCheck {
		return errFailedCheck
	}
	return err
}

// A number is null in JSON if it is not finite.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(n), 'g', -1, 64), nil
}
