package table

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// Missing is the code of a category that is not known.
const Missing = -1

// A Column holds numbers, categories or both. Truth values (TRUE and FALSE, yes and no) are both: the numbers 0 and
// 1, and two categories.
type Column struct {
	Name string
	// Numbers has NaN where a value is missing. It is nil for a column of words.
	Numbers []float64
	// Codes has an index into Levels for each row, or [Missing]. It is nil for a column of numbers.
	Codes []int32
	// Levels names the categories. Models compare the others with the first.
	Levels []string
}

// Numbers returns a column of numbers, in which NaN is a missing value.
func Numbers(name string, values []float64) Column { return Column{Name: name, Numbers: values} }

// Strings returns a column of categories in alphabetical order. As in a file, "" and "NA" are missing values, and
// words such as yes and no are truth values.
func Strings(name string, values []string) Column {
	return categories(name, slices.Values(values), len(values))
}

// Len returns the number of rows.
func (c Column) Len() int { return max(len(c.Numbers), len(c.Codes)) }

// IsMissing reports whether a row has no value.
func (c Column) IsMissing(row int) bool {
	if c.Codes != nil {
		return c.Codes[row] == Missing
	}
	return math.IsNaN(c.Numbers[row])
}

// Factor returns c as categories only. Each distinct number becomes a level, in ascending order.
func (c Column) Factor() (Column, error) {
	if c.Codes != nil {
		c.Numbers = nil
		return c, nil
	}
	code := map[float64]int32{}
	for _, v := range c.Numbers {
		if !math.IsNaN(v) {
			code[v] = 0
		}
	}
	factor := Column{Name: c.Name, Codes: make([]int32, len(c.Numbers))}
	for i, v := range slices.Sorted(maps.Keys(code)) {
		if math.Abs(v) >= 1<<53 {
			return Column{}, fmt.Errorf("column %q has numbers such as %g that are too long to tell apart as labels: "+
				"put a letter before them", c.Name, v)
		}
		code[v] = int32(i)
		factor.Levels = append(factor.Levels, strconv.FormatFloat(v+0, 'f', -1, 64))
	}
	for row, v := range c.Numbers {
		factor.Codes[row] = Missing
		if !math.IsNaN(v) {
			factor.Codes[row] = code[v]
		}
	}
	return factor, nil
}

func (c Column) check() error {
	if c.Name == "" {
		return errors.New("a column has no name")
	}
	if c.Numbers != nil && c.Codes != nil && len(c.Numbers) != len(c.Codes) {
		return fmt.Errorf("column %q has %d numbers but %d codes", c.Name, len(c.Numbers), len(c.Codes))
	}
	for row, code := range c.Codes {
		if code < Missing || int(code) >= len(c.Levels) {
			return fmt.Errorf("column %q has the code %d in row %d, but %d levels", c.Name, code, row+1, len(c.Levels))
		}
	}
	return nil
}

func isMissing(cell string) bool {
	switch cell {
	case "", ".", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null":
		return true
	}
	return false
}

// tidy makes text that looks the same be the same. It replaces control characters by their pictures, so that no name
// can command a terminal.
func tidy(text string) string {
	text = strings.Join(strings.Fields(norm.NFC.String(text)), " ")
	if !utf8.ValidString(text) { // left for the error message
		return text
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return min('␀'+r, '␦')
		}
		return r
	}, text)
}

// categories returns the column of these cells as words.
func categories(name string, cells iter.Seq[string], rows int) Column {
	c := Column{Name: name, Codes: make([]int32, 0, rows)}
	var spellings []string
	seen := map[string]int32{}
	for cell := range cells {
		code, ok := seen[cell]
		if !ok {
			code = int32(len(spellings))
			seen[cell] = code
			spellings = append(spellings, strings.Clone(tidy(cell)))
		}
		c.Codes = append(c.Codes, code)
	}

	truths := unifyTruths(spellings)
	c.Levels = slices.DeleteFunc(slices.Clone(spellings), isMissing)
	slices.Sort(c.Levels)
	c.Levels = slices.Compact(c.Levels)
	collate.New(language.English).SortStrings(c.Levels) // as R does, so that both take the same first level
	if truths != nil {
		slices.SortFunc(c.Levels, func(a, b string) int { return cmp.Compare(truths[a], truths[b]) })
	}
	index := make(map[string]int32, len(c.Levels))
	for i, level := range c.Levels {
		index[level] = int32(i)
	}
	recode := make([]int32, len(spellings))
	for i, spelling := range spellings {
		if recode[i] = index[spelling]; isMissing(spelling) {
			recode[i] = Missing
		}
	}
	for row, code := range c.Codes {
		c.Codes[row] = recode[code]
	}
	if truths != nil {
		c.Numbers = make([]float64, len(c.Codes))
		for row, code := range c.Codes {
			if c.Numbers[row] = math.NaN(); code != Missing {
				c.Numbers[row] = truths[c.Levels[code]]
			}
		}
	}
	return c
}

// unifyTruths returns nil unless all the words are truth values. It then respells each as the first word that means
// the same, and returns their values.
func unifyTruths(words []string) map[string]float64 {
	meanings := map[string]int{"false": 0, "f": 0, "no": 0, "n": 0, "true": 1, "t": 1, "yes": 1, "y": 1}
	var first [2]string
	for _, word := range words {
		if meaning, ok := meanings[strings.ToLower(word)]; ok {
			first[meaning] = cmp.Or(first[meaning], word)
		} else if !isMissing(word) {
			return nil
		}
	}
	// Single letters count only as T and F or as Y and N: other pairs, such as N and T, are labels.
	if pair := strings.ToLower(first[0] + first[1]); pair == "nt" || pair == "fy" {
		return nil
	}
	for i, word := range words {
		if !isMissing(word) {
			words[i] = first[meanings[strings.ToLower(word)]]
		}
	}
	return map[string]float64{first[0]: 0, first[1]: 1}
}
