// Package gaussian describes a Gaussian target together with the rotating Langevin dynamics that sample it.
package gaussian
