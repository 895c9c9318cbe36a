// Package safety says whether rotation can harm any average, for a given Gaussian target, friction and integrator.
//
// With stiffness K and friction Γ, rotation never raises the long-run variance of a function of the position if
//
//	Γ³ − ΓK − KΓ is positive semidefinite,
//
// which for a scalar friction reads γ² ≥ 2λmax(K). Where that fails in directions that turn, a linear function is
// harmed. These are Theorems 1 and 10 of "Sharp variance ordering for rotating Gaussian samplers"
// (doi:10.5281/zenodo.23946160). Each splitting scheme has a criterion of the same kind.
//
// [Check] gives the verdict, the least safe frictions and, if there is harm, a [Witness] of it. [LeastFriction] gives
// the least safe friction matrix. These frictions are boundaries of safety, and not the ones that sample best.
//
// With a scalar friction and two replicas only the top of K's spectrum matters. K is then never diagonalised, and may
// be a large sparse matrix.
package safety
