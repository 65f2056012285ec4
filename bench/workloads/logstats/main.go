// Splits access-log lines, counts in string-keyed maps, sorts, and formats a report.
package main

import (
	"fmt"
	"sort"
	"strconv"
	"strings"
)

var seed = 20240229

func random(n int) int {
	seed = seed * 48271 % 2147483647
	return seed % n
}

type Stat struct {
	hits, bytes, errors int
	times               []int
}

func generate(count int) string {
	methods := []string{"GET", "GET", "GET", "POST", "PUT", "DELETE"}
	areas := []string{"users", "orders", "items", "search", "static/img", "admin/reports"}
	codes := []int{200, 200, 200, 200, 304, 404, 500}
	var out strings.Builder
	for i := 0; i < count; i++ {
		fmt.Fprintf(&out, "10.%d.%d.%d ", random(4), random(20), random(250))
		fmt.Fprintf(&out, "2024-03-%dT%d:%d:%dZ ", 10+i*18/count, 10+random(14), 10+random(50), 10+random(50))
		fmt.Fprintf(&out, "%s /api/%s/%d?page=%d ", methods[random(6)], areas[random(6)], random(random(800)+1), random(9))
		fmt.Fprintf(&out, "%d %d %dms agent/%d.0\n", codes[random(7)], random(50000), random(900), random(12))
	}
	return out.String()
}

func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic(err)
	}
	return n
}

func top(counts map[string]int, n int) (out []string) {
	type entry struct {
		key   string
		count int
	}
	entries := make([]entry, 0, len(counts))
	for key, count := range counts {
		entries = append(entries, entry{key, count})
	}
	sort.Slice(entries, func(i, j int) bool {
		a, b := entries[i], entries[j]
		return a.count > b.count || a.count == b.count && a.key < b.key
	})
	for _, e := range entries[:n] {
		out = append(out, fmt.Sprintf("%-16s %7d", e.key, e.count))
	}
	return out
}

func report(text string) []string {
	clients, hours, routes := map[string]int{}, map[string]int{}, map[string]*Stat{}
	for _, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
		fields := strings.Split(line, " ")
		clients[fields[0]]++
		hours[fields[1][:13]]++
		path, _, _ := strings.Cut(fields[3], "?")
		route := fields[2] + " " + path
		stat := routes[route]
		if stat == nil {
			stat = &Stat{}
			routes[route] = stat
		}
		stat.hits++
		stat.bytes += number(fields[5])
		if number(fields[4]) >= 400 {
			stat.errors++
		}
		stat.times = append(stat.times, number(strings.TrimSuffix(fields[6], "ms")))
	}
	out := append(top(clients, 2), top(hours, 2)...)
	names := make([]string, 0, len(routes))
	for route := range routes {
		names = append(names, route)
	}
	sort.Strings(names)
	for _, route := range names {
		stat := routes[route]
		sort.Ints(stat.times)
		mean := float64(stat.bytes) / float64(stat.hits)
		p95 := stat.times[stat.hits*95/100]
		out = append(out, fmt.Sprintf("%-32s %6d %d %.1f %d", route, stat.hits, stat.errors, mean, p95))
	}
	return out
}

const inputs = 100000

func main() {
	text := generate(inputs)
	size := 0
	var lines []string
	for round := 0; round < 6; round++ {
		lines = report(text)
		size += len(strings.Join(lines, "\n"))
	}
	fmt.Println(strings.Join(lines[:6], "\n"))
	fmt.Printf("%d lines, %d bytes\n", len(lines), size)
}
