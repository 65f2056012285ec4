// The channel figures of main.src, in Go.
package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"time"
)

type order struct {
	id    int
	price float64
	item  string
}

func stream(count, capacity int) {
	orders := make(chan order, capacity)
	go func() {
		for i := 0; i < count; i++ {
			orders <- order{i, 1.5, "widget"}
		}
		close(orders)
	}()
	sum := 0
	for o := range orders {
		sum += o.id
	}
	if sum != count*(count-1)/2 {
		panic("wrong sum")
	}
}

func roundTrips(count int) {
	there, back := make(chan order, 1), make(chan order, 1)
	go func() {
		for o := range there {
			back <- o
		}
	}()
	for i := 0; i < count/2; i++ {
		there <- order{i, 1.5, "widget"}
		if (<-back).id != i {
			panic("wrong answer")
		}
	}
	close(there)
}

func main() {
	count, _ := strconv.Atoi(os.Args[2])
	f := map[string]func(){
		"buffered":   func() { stream(count, 128) },
		"unbuffered": func() { stream(count, 0) },
		"answered":   func() { roundTrips(count) },
	}[os.Args[1]]
	least := math.Inf(1)
	for try := 0; try < 5; try++ {
		start := time.Now()
		f()
		least = math.Min(least, time.Since(start).Seconds())
	}
	fmt.Println(least / float64(count))
}
