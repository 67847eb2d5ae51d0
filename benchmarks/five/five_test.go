package five

import (
	"strconv"
	"testing"
)

var result uint64

func BenchmarkMix(b *testing.B) {
	planted, _ := strconv.Atoi(percent)
	for number, share := range []int{100, 100, planted, 100, 100} {
		steps := share * 20 * (1 + number)
		b.Run(strconv.Itoa(number), func(b *testing.B) {
			for i := 0; i < b.N; i++ {
				result = mix(result, steps)
			}
		})
	}
}
