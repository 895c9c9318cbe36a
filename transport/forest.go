package transport

import (
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// A forest is a [conditional] in which each coordinate has at most one hub, its own parent. It suits a model of many
// small parts, such as a local scale for each coefficient or a latent series.
type forest struct {
	links []link // a parent's own link comes before its children's
}

// A link has the coefficients of the features of one hub.
type link struct {
	child, parent int
	location      [4]float64
	logScale      [3]float64
	offset        float64
}

// A linkPoint is a link at one value u of the parent.
type linkPoint struct {
	location, logScale           float64
	locationSlope, logScaleSlope float64 // by u
	scale, deviation             float64 // filled in going forward
}

func (l *link) at(u float64) linkPoint {
	root := math.Sqrt(1 + u*u)
	bend, bendSlope := root-1, u/root
	return linkPoint{
		location:      l.location[0] + l.location[1]*u + l.location[2]*bend + l.location[3]*u*u,
		logScale:      l.logScale[0] + l.logScale[1]*u + l.logScale[2]*bend,
		locationSlope: l.location[1] + l.location[2]*bendSlope + 2*l.location[3]*u,
		logScaleSlope: l.logScale[1] + l.logScale[2]*bendSlope,
	}
}

func (f *forest) cost() float64 { return 20 + 25*float64(len(f.links)) }

type forestStage struct {
	*forest
	points []linkPoint
}

func (f *forest) newStage() stage { return &forestStage{f, make([]linkPoint, len(f.links))} }

func (s *forestStage) forward(x, z []float64) (logDet float64) {
	copy(x, z)
	for k := range s.links {
		l, p := &s.links[k], &s.points[k]
		*p = l.at(x[l.parent])
		p.scale = math.Exp(p.logScale)
		p.deviation = p.scale * (z[l.child] + l.offset)
		x[l.child] = p.location + p.deviation
		logDet += p.logScale
	}
	return logDet
}

// indirect returns what a child with the given gradient adds to its parent's.
func (p *linkPoint) indirect(gradient float64) float64 {
	return gradient*p.locationSlope + (gradient*p.deviation+1)*p.logScaleSlope
}

func (s *forestStage) pullback(gradient []float64) {
	for k := len(s.links) - 1; k >= 0; k-- {
		l, p := &s.links[k], &s.points[k]
		gradient[l.parent] += p.indirect(gradient[l.child])
		gradient[l.child] *= p.scale
	}
}

func (s *forestStage) inverse(z, x []float64) {
	copy(z, x)
	for k := range s.links {
		l := &s.links[k]
		p := l.at(x[l.parent])
		z[l.child] = (x[l.child]-p.location)*math.Exp(-p.logScale) - l.offset
	}
}

// fitForest links each coordinate of a roughly standardised sample to the one that best explains its residual, where
// one clearly does. As in [fitConditional], children are fitted before their parents.
func fitForest(s *Sample, independent float64) *forest {
	x, gradient := transpose(s.x), transpose(s.gradient)
	links := chooseLinks(x, transpose(s.residuals()), independent)
	solver, model := newGaussNewton(locationFeatures(1)+scaleFeatures(1)+1, s.Len()), newLocationScale(s.Len())
	penalty := conditionalPenalty(1, independent)
	for k := len(links) - 1; k >= 0; k-- {
		l := &links[k]
		parent := x.Row(l.parent)
		d := newDesign(simd.Matrix{Rows: len(parent), Cols: 1, Data: parent}, []int{0})
		model.location, model.scale, model.x, model.gradient = d.location, d.scale, x.Row(l.child), gradient.Row(l.child)
		parameters := make([]float64, len(penalty))
		solver.minimize(model, parameters, penalty)
		parameters = parameters[copy(l.location[:], parameters):]
		l.offset = parameters[copy(l.logScale[:], parameters)]
		for i, u := range parent {
			p := l.at(u)
			p.deviation = model.deviation[i]
			gradient.Row(l.parent)[i] += p.indirect(model.gradient[i])
		}
	}
	return &forest{links}
}

// chooseLinks returns links without coefficients. x and residuals have a row for each coordinate.
func chooseLinks(x, residuals simd.Matrix, independent float64) []link {
	dim, n := x.Rows, x.Cols
	sizes := make([]float64, dim)
	for i := range sizes {
		sizes[i] = simd.Dot(residuals.Row(i), residuals.Row(i))
	}
	const maxChildren = 512 // keeps the work linear in the dimension
	children := descending(sizes)[:min(dim, maxChildren)]

	// To first order a link adds the parent, its bend, and its product with the child to the child's residual.
	lines, bends := simd.NewMatrix(dim, n), simd.NewMatrix(dim, n)
	copy(lines.Data, x.Data)
	for i, u := range x.Data {
		bends.Data[i] = math.Sqrt(1 + u*u)
	}
	plain, scaled := simd.NewMatrix(len(children), n), simd.NewMatrix(len(children), n)
	for k, i := range children {
		copy(plain.Row(k), residuals.Row(i))
		simd.Mul(scaled.Row(k), residuals.Row(i), x.Row(i))
		simd.Affine(scaled.Row(k), math.Sqrt(float64(n))/norm(x.Row(i)), scaled.Row(k), 0)
	}
	lines, bends = unitRows(lines), unitRows(bends)
	gains := simd.NewMatrix(len(children), dim)
	for _, overlap := range []simd.Matrix{project(plain, lines), project(plain, bends), project(scaled, lines)} {
		simd.MulAdd(gains.Data, overlap.Data, overlap.Data, gains.Data)
	}

	// The best of many parents explains something by chance.
	significant := 0.2 + (3+2*math.Log(float64(dim)))/min(float64(n), 2*independent)
	total := simd.Sum(sizes)
	best, candidates := make([]float64, len(children)), make([]link, len(children))
	for k, i := range children {
		row := gains.Row(k)
		row[i] = 0
		if gain := slices.Max(row); gain > significant*sizes[i] && gain > 0.2*total/float64(dim) {
			best[k], candidates[k] = gain, link{child: i, parent: slices.Index(row, gain)}
		}
	}
	const minShare = 0.05
	if simd.Sum(best) < minShare*total {
		return nil
	}
	var links []link
	for _, k := range descending(best) {
		if best[k] > 0 {
			links = append(links, candidates[k])
		}
	}
	return arrange(links, dim)
}

// arrange drops each link that would close a cycle with earlier ones, and puts parents before their children.
func arrange(links []link, dim int) []link {
	parents := slices.Repeat([]int{-1}, dim)
	ancestry := func(i int) (root, depth int) {
		for ; parents[i] >= 0; i = parents[i] {
			depth++
		}
		return i, depth
	}
	links = slices.DeleteFunc(links, func(l link) bool {
		root, _ := ancestry(l.parent)
		if root != l.child {
			parents[l.child] = l.parent
		}
		return root == l.child
	})
	depths := make([]int, dim)
	for _, l := range links {
		_, depths[l.child] = ancestry(l.child)
	}
	slices.SortStableFunc(links, func(a, b link) int { return depths[a.child] - depths[b.child] })
	return links
}
