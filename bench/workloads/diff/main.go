// Compares two versions of each file by Myers's method, and writes the hunks as a unified diff.
package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var seed = 20240229

func random(n int) int {
	seed = seed * 48271 % 2147483647
	return seed % n
}

// An Edit is the mark that its line gets.
type Edit byte

const (
	Keep   Edit = ' '
	Delete Edit = '-'
	Insert Edit = '+'
)

func line() string {
	switch random(8) {
	case 0:
		return "}"
	case 1:
		return ""
	case 2:
		return "    return total_" + strconv.Itoa(random(20)) + ";"
	}
	return "    let value_" + strconv.Itoa(random(300)) + " = compute(input, " + strconv.Itoa(random(100)) + ");"
}

func revise(lines []string) (revised []string) {
	for _, old := range lines {
		switch random(40) {
		case 0:
		case 1:
			revised = append(revised, line())
		case 2:
			revised = append(revised, old)
			for range 1 + random(5) {
				revised = append(revised, line())
			}
		default:
			revised = append(revised, old)
		}
	}
	return revised
}

// The shortest script. Row d of rows holds how far d edits reach in a, for each count of deletions.
func script(a, b []int) []Edit {
	var rows [][]int
	var above []int
	for d := 0; ; d++ {
		row := make([]int, d+1)
		for i := range row {
			var x int
			switch {
			case d == 0:
			case inserts(above, i):
				x = above[i]
			default:
				x = above[i-1] + 1
			}
			y := x + d - 2*i
			for x < len(a) && y < len(b) && a[x] == b[y] {
				x++
				y++
			}
			if x >= len(a) && y >= len(b) {
				return retrace(rows, i, x)
			}
			row[i] = x
		}
		rows, above = append(rows, row), row
	}
}

func inserts(above []int, i int) bool {
	return i == 0 || i < len(above) && above[i-1] < above[i]
}

func retrace(rows [][]int, i, x int) (edits []Edit) {
	for _, above := range slices.Backward(rows) {
		edit := Insert
		if !inserts(above, i) {
			edit, i, x = Delete, i-1, x-1
		}
		for range x - above[i] {
			edits = append(edits, Keep)
		}
		edits, x = append(edits, edit), above[i]
	}
	for range x {
		edits = append(edits, Keep)
	}
	slices.Reverse(edits)
	return edits
}

func split(text string) []string {
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func unified(before, after string) string {
	old, fresh := split(before), split(after)
	ids := map[string]int{}
	number := func(lines []string) []int {
		numbers := make([]int, len(lines))
		for i, text := range lines {
			id, known := ids[text]
			if !known {
				id = len(ids)
				ids[text] = id
			}
			numbers[i] = id
		}
		return numbers
	}
	edits := script(number(old), number(fresh))
	shown := make([]bool, len(edits))
	for i, edit := range edits {
		if edit != Keep {
			for j := max(i-3, 0); j < min(i+4, len(edits)); j++ {
				shown[j] = true
			}
		}
	}
	var out strings.Builder
	x, y := 0, 0
	for i, edit := range edits {
		if shown[i] {
			if i == 0 || !shown[i-1] {
				fmt.Fprintf(&out, "@@ -%d +%d @@\n", x+1, y+1)
			}
			out.WriteByte(byte(edit))
			if edit == Insert {
				out.WriteString(fresh[y])
			} else {
				out.WriteString(old[x])
			}
			out.WriteByte('\n')
		}
		if edit != Insert {
			x++
		}
		if edit != Delete {
			y++
		}
	}
	return out.String()
}

const inputs = 300

func main() {
	size, hunks, patch := 0, 0, ""
	for range inputs {
		lines := make([]string, 500+random(5000))
		for i := range lines {
			lines[i] = line()
		}
		patch = unified(strings.Join(lines, "\n")+"\n", strings.Join(revise(lines), "\n")+"\n")
		size += len(patch)
		hunks += strings.Count(patch, "@@ -")
	}
	fmt.Println(strings.Join(split(patch)[:8], "\n"))
	fmt.Printf("%d hunks, %d bytes\n", hunks, size)
}
