package glm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/gyre-sampler/gyre/target"
)

var (
	accents = regexp.MustCompile(`\pM`)
	unsafe  = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// safeName reduces a label to a letter followed by letters, digits and single underscores, which every reader of
// Stan CSV takes for a scalar.
func safeName(label string) string {
	name := strings.Trim(unsafe.ReplaceAllString(accents.ReplaceAllString(norm.NFD.String(label), ""), "_"), "_")
	if name == "" || name[0] <= '9' {
		return strings.TrimSuffix("b_"+name, "_")
	}
	return name
}

// nameVariables gives the coefficients, and the positive parameter if there is one, names and labels that all differ.
func nameVariables(columns []column, positive string) []target.Variable {
	// ArviZ keeps chain and draw for its dimensions.
	names, labels := map[string]bool{"chain": true, "draw": true, positive: true}, map[string]bool{positive: true}
	claim := func(taken map[string]bool, wish, format string) string {
		text := wish
		for n := 2; taken[text]; n++ {
			text = fmt.Sprintf(format, wish, n)
		}
		taken[text] = true
		return text
	}
	variables := make([]target.Variable, len(columns))
	// Labels that are safe as they stand choose first, so that no other coefficient takes such a name.
	for _, safe := range []bool{true, false} {
		for i, c := range columns {
			if name := safeName(c.Label); (name == c.Label) == safe {
				v := target.Variable{Name: claim(names, name, "%s_%d"), Label: claim(labels, c.Label, "%s (%d)")}
				if v.Label == v.Name {
					v.Label = ""
				}
				variables[i] = v
			}
		}
	}
	if positive != "" {
		return slices.Concat(variables, []target.Variable{{Name: positive}})
	}
	return variables
}
