// Keeps about 300 MB of linked records and strings alive, as an indexer does, while replacing parts of it.
package main

import (
	"fmt"
	"strconv"
	"strings"
)

var seed = 20240229

func random(n int) int {
	seed = seed * 48271 % 2147483647
	return seed % n
}

type Symbol struct {
	name, doc string
	line      int
	next      *Symbol
}

type File struct {
	path  string
	first *Symbol
}

var filler = strings.Repeat("Returns the value that was stored under this name, or else nothing at all. ", 2)

func index(id int) *File {
	var first *Symbol
	for line := 0; line < 100; line++ {
		name := "symbol_" + strconv.Itoa(random(1000000))
		first = &Symbol{name, name + ": " + filler[:40+random(80)], line, first}
	}
	return &File{fmt.Sprintf("src/module%d/file%d.src", id%100, id), first}
}

func outline(file *File) (names []string) {
	for symbol := file.first; symbol != nil; symbol = symbol.next {
		if symbol.line%4 == 0 {
			names = append(names, file.path+"#"+symbol.name)
		}
	}
	return names
}

const inputs = 17000
const steps = 20000

func main() {
	files := make([]*File, inputs)
	for id := range files {
		files[id] = index(id)
	}
	listed := 0
	for step := 0; step < steps; step++ {
		id := random(len(files))
		files[id] = index(id)
		for _, name := range outline(files[random(len(files))]) {
			listed += len(name)
		}
	}
	symbols, text := 0, 0
	for _, file := range files {
		for symbol := file.first; symbol != nil; symbol = symbol.next {
			symbols++
			text += len(symbol.name) + len(symbol.doc)
		}
	}
	fmt.Printf("%d symbols, %d bytes of text, %d listed\n", symbols, text, listed)
}
