package matrixfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func save(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "m.txt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEveryWayOfSavingGivesTheSameMatrix(t *testing.T) {
	want := mat.NewDense(2, 2, []float64{2.5, -1, 4, 3})
	for name, content := range map[string]string{
		"savetxt":          "# K, \"stiff\" 2 x 2\n2.500000000000000000e+00 -1.0e+00\n4.0e+00 3.0e+00\n",
		"aligned":          "\n   2.5\t  -1  \n\n   4 \t  3",
		"csv":              "2.5, -1\r\n4, 3\r\n,\r\n",
		"trailing commas":  "2.5,-1,\n4,3,\n",
		"old Mac":          "2.5\t-1\r4\t3\r",
		"byte-order mark":  "\ufeff2.5,-1\n4,3\n",
		"title":            "Precision matrix of run 7\n\nx,y\n2.5,-1\n4,3\n",
		"pandas":           ",0,1\n0,2.5,-1\n1,4,3\n",
		"pandas, title":    "my matrix\n,0,1\n0,2.5,-1\n1,4,3\n",
		"pandas, no index": "0,1\n2.5,-1\n4,3\n",
		"named index":      "id,a,b\n1,2.5,-1\n2,4,3\n",
		"write.csv":        "\"\",\"V1\",\"V2\"\n\"1\",2.5,-1\n\"2\",4,3\n",
		"write.csv2":       "\"\";\"a\";\"b\"\n\"a\";2,5;-1\n\"b\";4;3\n",
		"write.table":      "\"V1\" \"V2\"\n\"1\" 2.5 -1\n\"2\" 4 3\n",
		"R's print":        "     [,1] [,2]\n[1,]  2.5   -1\n[2,]  4.0    3\n",
		"decimal commas":   "2,5 -1,0\n4,0 3,0\n",
		"MATLAB's -ascii":  "   2.5000000e+00  -1.0000000e+00\r\n   4.0000000e+00   3.0000000e+00\r\n",
		"quoted commas":    "\"2,5\",\"-1,0\"\n\"4,0\",3\n",
		"semicolons":       "2,5;-1\n4;3\n",
	} {
		if got, err := Square(save(t, content)); err != nil || !mat.Equal(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestShapes(t *testing.T) {
	if got, err := Square(save(t, "4.0\n")); err != nil || got.At(0, 0) != 4 {
		t.Errorf("a lone number: got %v, %v", got, err)
	}
	for _, content := range []string{"1 16 1\n", "mass\n1\n16\n1\n", "H,1\nO,16\nH,1\n"} {
		got, err := SquareOrDiagonal(save(t, content))
		if err != nil || !mat.Equal(got, mat.NewDiagDense(3, []float64{1, 16, 1})) {
			t.Errorf("%q: got %v, %v", content, got, err)
		}
	}
	g, err := Read(save(t, "t,r\n0,1\n1,0.5\n2,0\n"))
	if err != nil || !slices.Equal(g.Columns, []string{"t", "r"}) ||
		!slices.Equal(mat.Col(nil, 1, g), []float64{1, 0.5, 0}) {
		t.Errorf("a table: got %v, %v", g, err)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"":                     "empty",
		"a b\nc d\n":           "no rows of numbers",
		"1 2 3\n4 5\n6 7 8\n":  "line 2 has 2 cells",
		"1\n2 3\n4 5\n":        "line 1 has 1 cells",
		"1 2 3\n4 5 6\n":       "2 rows and 3 columns",
		"1,2\n3,nan\n":         `line 2 has "nan" in cell 2`,
		"1,2\nNA,4\n":          `line 2 has "NA" in cell 1`,
		"1,O\n0,1\n":           `line 1 has "O" in cell 2`,
		",5,2\n5,3,1\n2,1,4\n": `begins with ""`,
		",1,2\n7,3,1\n2,1,4\n": "not numbered",
		"1,2\n#N/A,3\n4,5\n":   `line 2 has "#N/A"`,
		"l,0\n0,1\n":           `begins with "l"`,
		"1,,0\n0,1,0\n0,0,1\n": `line 1 has "" in cell 2`,
		"1,5;2.5\n2.5;1\n":     "one decimal mark",
		"1,500\t2\n2\t1\n":     "decimals or thousands",
		",a,b\nb,1,2\na,2,1\n": "different orders",
	} {
		if _, err := Square(save(t, content)); err == nil || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), "m.txt") {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
