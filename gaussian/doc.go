// Package gaussian describes a Gaussian target together with the rotating Langevin dynamics that sample it.
//
// With stiffness K, friction Γ, a skew matrix J and a rotation μ, the dynamics are
//
//	dq = (p − μJq) dt      dp = (−Kq − Γp − μJp) dt + √(2Γ) dW
//
// and they leave q ~ N(0, K⁻¹), p ~ N(0, I) invariant if J commutes with K. A [Model] says what is known, and [New]
// checks it and returns a [System]. Equation numbers are those of "Sharp variance ordering for rotating Gaussian
// samplers" (doi:10.5281/zenodo.23946160).
//
//   - The scalar model (1) has K and Γ multiples of I, and any J.
//   - The matrix model (M1) has any K and Γ that commute with J, though perhaps not with each other.
//   - Two replicas (M8) of any K and Γ can always be turned into each other.
//   - A mass M changes the variables to M^½ q and M^−½ p. K, Γ and J then belong to these.
//   - The general dynamics of Duncan, Nüsken and Pavliotis (2017) turn position and momentum by two matrices of
//     their own. Unless these reduce to the matrix model the system is mismatched, and no theorem orders its variances.
//
// A Hessian from a molecular program needs some care first: see [Symmetrize], [AtomMasses], [Model.WithoutRigidMotion]
// and [Model.WithoutZeroModes]. [Model.Weighted] gives K and Γ without diagonalising, and keeps a sparse K sparse.
//
// A System holds all of these in one form. Its whitened state z = (x, v) is a standard Gaussian, and moves by
// dz = −Az dt + noise, where A is [System.Drift].
package gaussian
