// Builds a JSON tree, prints it, parses it and walks it.
package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

var seed = 20240229

func random(n int) int {
	seed = seed * 48271 % 2147483647
	return seed % n
}

var words = []string{"alpha", "build", "cache", "delta", "say \"hi\"", "fetch", "graph", "naïve", "line\nbreak", "json"}

type Totals struct {
	nodes, text int
	sum         float64
}

func pack(id int) any {
	needs := map[string]any{}
	for i, n := 0, random(6); i < n; i++ {
		name := fmt.Sprintf("lib%d-%d", i, random(500))
		needs[name] = fmt.Sprintf("^%d.%d.0", random(9), random(20))
	}
	description := make([]string, 4+random(8))
	for i := range description {
		description[i] = words[random(10)]
	}
	downloads := make([]any, 6)
	for i := range downloads {
		downloads[i] = random(1000000)
	}
	var license any
	if random(4) != 0 {
		license = "MIT"
	}
	return map[string]any{
		"dependencies": needs,
		"description":  strings.Join(description, " "),
		"downloads":    downloads,
		"id":           id,
		"license":      license,
		"name":         fmt.Sprintf("package-%d", id),
		"private":      random(2) == 0,
		"score":        float64(random(4000)*2+1) / 8,
	}
}

func walk(value any, totals *Totals) {
	totals.nodes++
	switch v := value.(type) {
	case float64:
		totals.sum += v
	case string:
		totals.text += len(v)
	case []any:
		for _, item := range v {
			walk(item, totals)
		}
	case map[string]any:
		for key, member := range v {
			totals.text += len(key)
			walk(member, totals)
		}
	}
}

func write(value any, indent bool) (text []byte) {
	var err error
	if indent {
		text, err = json.MarshalIndent(value, "", "  ")
	} else {
		text, err = json.Marshal(value)
	}
	if err != nil {
		panic(err)
	}
	return text
}

const inputs = 10000

func main() {
	var document []any
	for id := 0; id < inputs; id++ {
		document = append(document, pack(id))
	}
	var totals Totals
	size := 0
	for round := 0; round < 6; round++ {
		text := write(document, round%2 == 1)
		size += len(text)
		document = nil
		if err := json.Unmarshal(text, &document); err != nil {
			panic(err)
		}
		walk(document, &totals)
	}
	fmt.Printf("%d bytes, %d nodes, %d of text, sum %.3f\n", size, totals.nodes, totals.text, totals.sum)
	fmt.Println(string(write(document[77], false)))
}
