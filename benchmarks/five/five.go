// Package five has five benchmarks, of which the one numbered 2 does a percentage of its work.
package five

// The linker sets it, so that both builds have the same code at the same addresses.
var percent = "100"

func mix(x uint64, steps int) uint64 {
	for step := 0; step < steps; step++ {
		x = (x^x>>31)*0x9e3779b97f4a7c15 + 1
	}
	return x
}
