// Lays out a manual at several widths: paragraphs with the best line breaks, nested lists and tables.
package main

import (
	"fmt"
	"strings"
)

var seed = 20240229

func random(n int) int {
	seed = seed * 48271 % 2147483647
	return seed % n
}

var words = strings.Fields("a the of option is file naïve reads directory when configuration größe → each writes unless 設定 it")

// The columns that a text takes in a terminal.
func widthOf(text string) (width int) {
	for _, c := range text {
		width++
		if c >= 0x2e80 {
			width++
		}
	}
	return width
}

type Block interface {
	layOut(width int) []string
}

type (
	Heading   string
	Paragraph string
	Items     []Block
	Table     [][3]string
)

func (title Heading) layOut(width int) []string {
	size := widthOf(string(title))
	margin := strings.Repeat(" ", max(width-size, 0)/2)
	return []string{margin + string(title), margin + strings.Repeat("=", size)}
}

// Breaks the lines so that the sum of the cubes of their slack is least, and justifies all but the last.
func (text Paragraph) layOut(width int) (lines []string) {
	parts := strings.Fields(string(text))
	sizes, costs, ends := make([]int, len(parts)), make([]float64, len(parts)+1), make([]int, len(parts))
	for i, part := range parts {
		sizes[i] = widthOf(part)
	}
	for start := len(parts) - 1; start >= 0; start-- {
		used := -1
		for end := start + 1; end <= len(parts); end++ {
			used += sizes[end-1] + 1
			if used > width && end > start+1 {
				break
			}
			slack := 0.0
			if end < len(parts) {
				slack = float64(width-used) / float64(width)
			}
			// The conversion forbids a fused multiply-add, which would round differently.
			if cost := float64(slack*slack*slack) + costs[end]; end == start+1 || cost < costs[start] {
				costs[start], ends[start] = cost, end
			}
		}
	}
	var line []byte
	for start := 0; start < len(parts); start = ends[start] {
		end := ends[start]
		spaces := end - start - 1
		if end < len(parts) {
			spaces = width
			for _, size := range sizes[start:end] {
				spaces -= size
			}
		}
		line = append(line[:0], parts[start]...)
		for i := start + 1; i < end; i++ {
			gap := spaces / (end - i)
			for range gap {
				line = append(line, ' ')
			}
			line = append(line, parts[i]...)
			spaces -= gap
		}
		lines = append(lines, string(line))
	}
	return lines
}

func (items Items) layOut(width int) (lines []string) {
	for i, item := range items {
		mark := fmt.Sprintf("%2d. ", i+1)
		for _, line := range item.layOut(width - 4) {
			lines = append(lines, mark+line)
			mark = "    "
		}
	}
	return lines
}

func (rows Table) layOut(width int) []string {
	sizes := [3]int{width / 8, width / 8, width / 8}
	for _, row := range rows {
		for i, cell := range row {
			sizes[i] = max(sizes[i], widthOf(cell))
		}
	}
	lines := make([]string, len(rows))
	for at, row := range rows {
		for i, cell := range row {
			row[i] = cell + strings.Repeat(" ", sizes[i]-widthOf(cell))
		}
		lines[at] = strings.Join(row[:], " | ")
	}
	return lines
}

func phrase(count int) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = words[random(len(words))]
	}
	return strings.Join(parts, " ")
}

func generate(depth int) Block {
	switch kind := random(8); {
	case kind == 0:
		return Heading(phrase(3))
	case kind == 1:
		rows := make(Table, 2+random(6))
		for i := range rows {
			for j := range rows[i] {
				rows[i][j] = phrase(1 + random(2))
			}
		}
		return rows
	case kind <= 3 && depth < 2:
		items := make(Items, 2+random(4))
		for i := range items {
			items[i] = generate(depth + 1)
		}
		return items
	}
	return Paragraph(phrase(10 + random(90)))
}

const inputs = 3000

func main() {
	manual := make(Items, inputs)
	for i := range manual {
		manual[i] = generate(0)
	}
	size, sum := 0, 0
	for step := range 20 {
		blocks := make([]string, len(manual))
		for i, block := range manual {
			blocks[i] = strings.Join(block.layOut(40+4*step), "\n")
		}
		text := strings.Join(blocks, "\n\n")
		size += len(text)
		sum = (sum*31 + int(text[len(text)/2])) % 1000000007
	}
	sample := manual[:2].layOut(60)
	fmt.Println(strings.Join(sample[:min(8, len(sample))], "\n"))
	fmt.Printf("%d bytes, sum %d\n", size, sum)
}
