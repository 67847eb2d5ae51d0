// Encodes and decodes JSON on two goroutines. Usage: encode COUNT
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
)

type order struct {
	ID    int
	Name  string
	Items map[string]float64
}

func roundTrips(count int, sizes chan<- int) {
	size := 0
	for id := 0; id < count; id++ {
		items := map[string]float64{"net": float64(id) / 7, "tax": float64(id) / 35}
		text, _ := json.Marshal(order{id, "order-" + strconv.Itoa(id%1000), items})
		var decoded order
		if json.Unmarshal(text, &decoded) == nil {
			size += len(decoded.Name)
		}
	}
	sizes <- size
}

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	sizes := make(chan int)
	go roundTrips(count/2, sizes)
	go roundTrips(count-count/2, sizes)
	fmt.Println(<-sizes + <-sizes)
}
