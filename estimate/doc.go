// Package estimate turns the draws of Markov chains into estimates, error bars and checks.
//
// A rotating chain's autocorrelations oscillate, which breaks the initial-sequence estimator of Stan and ArviZ in both
// directions, however long the run. Every error here comes from [LongRunVariance] instead, which also serves
// reversible chains. Effective sample sizes are not capped: a rotating chain can beat independent draws on a mean.
//
// Append draws to a [Draws], which holds any number of them in bounded memory, and call [Draws.Summarize].
package estimate
