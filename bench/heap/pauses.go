// Builds a live heap of small objects, then replaces all of it once. A step makes one small tree, which takes a
// few microseconds, so any step that takes much longer was held up by the collector.
package main

import (
	"fmt"
	"os"
	"strconv"
	"time"
	"unsafe"
)

type Node struct {
	value       int
	left, right *Node
}

func build(depth int) *Node {
	if depth == 0 {
		return &Node{}
	}
	return &Node{depth, build(depth - 1), build(depth - 1)}
}

func main() {
	mebibytes, err := strconv.Atoi(os.Args[1])
	if err != nil {
		panic(err)
	}
	trees := make([]*Node, mebibytes<<20/(127*int(unsafe.Sizeof(Node{}))))
	var longest time.Duration
	before := time.Now()
	for step := range 2 * len(trees) {
		trees[step%len(trees)] = build(6)
		now := time.Now()
		longest = max(longest, now.Sub(before))
		before = now
	}
	fmt.Printf("%d MiB live: longest pause %.2f ms\n", mebibytes, longest.Seconds()*1000)
}
