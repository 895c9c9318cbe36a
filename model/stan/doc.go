// Package stan makes targets from Stan programs.
//
// [Compile] builds a program into a shared library with the user's CmdStan and caches it by content. [Load] gives that
// library, or any that BridgeStan 2 built, its data. No cgo is involved: the library is called through BridgeStan's
// C interface. Loading works on Linux and macOS.
package stan
