// Searches many lines with several regular expressions and plain substrings.
package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var seed = 20240229

func random(n int) int {
	seed = seed * 48271 % 2147483647
	return seed % n
}

var words = strings.Fields("the request worker finished cache value return while index buffer config server thread queue of in")

func word() string {
	switch random(120) {
	case 0:
		return fmt.Sprintf("user%d@example.org", random(900))
	case 1:
		return fmt.Sprintf("192.168.%d.%d", random(256), random(256))
	case 2:
		return "Timeout"
	case 3:
		return fmt.Sprintf("TODO(dev%d):", random(30))
	case 4:
		return fmt.Sprintf("retries=%d", random(100))
	case 5:
		return "ERROR"
	case 6:
		return "parse_header(input)"
	}
	return words[random(len(words))]
}

const inputs = 50000

func main() {
	lines := make([]string, inputs)
	for i := range lines {
		parts := make([]string, 6+random(10))
		for j := range parts {
			parts[j] = word()
		}
		lines[i] = strings.Join(parts, " ")
	}
	patterns := []string{
		`TODO\(\w+\)`,
		`(?i)timeout|refused|denied`,
		`\b\d{1,3}(\.\d{1,3}){3}\b`,
		`^(ERROR|WARN) .*queue$`,
	}
	for _, pattern := range patterns {
		wanted, count := regexp.MustCompile(pattern), 0
		for _, line := range lines {
			if wanted.MatchString(line) {
				count++
			}
		}
		fmt.Printf("%d lines match %s\n", count, pattern)
	}

	setting, total := regexp.MustCompile(`(\w+)=(\d+)`), 0
	for _, line := range lines {
		for _, found := range setting.FindAllStringSubmatch(line, -1) {
			n, _ := strconv.Atoi(found[2])
			total += len(found[1]) + n
		}
	}
	fmt.Printf("settings total %d\n", total)

	address, size := regexp.MustCompile(`([a-z0-9.]+)@([a-z]+\.[a-z]+)`), 0
	for _, line := range lines {
		size += len(address.ReplaceAllString(line, "<hidden at $2>"))
	}
	fmt.Printf("%d bytes after hiding\n", size)

	hits := 0
	for _, needle := range []string{"ERROR", "parse_header", "cache value", "example.org", "not there at all"} {
		for round := 0; round < 8; round++ {
			for _, line := range lines {
				if strings.Contains(line, needle) {
					hits++
				}
			}
		}
	}
	fmt.Printf("%d substring hits\n", hits)
}
