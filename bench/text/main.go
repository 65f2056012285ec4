// The tasks of main.src, in Go.
package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

var seed = 1

func random(n int) int {
	seed = seed * 48271 % 2147483647
	return seed % n
}

type item struct {
	name   string
	weight float64
}

func repeated(rounds int, f func() int) (sum int) {
	for range rounds {
		sum += f()
	}
	return sum
}

func consume(text string) (count int) {
	for {
		_, rest, found := strings.Cut(text, "\n")
		if !found {
			return count
		}
		text = rest
		count++
	}
}

func tally[K comparable](keys []K) int {
	counts := map[K]int{}
	for _, key := range keys {
		counts[key]++
	}
	return len(counts)
}

func slide(keys []int) int {
	window := map[int]struct{}{}
	for i, key := range keys {
		window[key] = struct{}{}
		if i >= 1000 {
			delete(window, keys[i-1000])
		}
	}
	return len(window)
}

func report(name string, task func() int) {
	result, best := 0, time.Hour
	for range 3 {
		start := time.Now()
		result = task()
		best = min(best, time.Since(start))
	}
	fmt.Printf("%s %.2f %d\n", name, best.Seconds()*1000, result)
}

func main() {
	words := strings.Split("the request worker finished cache value größe while index 設定 of in\n", " ")
	parts, numbers := make([]string, 80000), make([]int, 300000)
	names, items := make([]string, 100000), make([]*item, 100000)
	for i := range parts {
		parts[i] = words[random(len(words))]
	}
	for i := range numbers {
		numbers[i] = random(200000) * 7
	}
	for i := range names {
		names[i] = fmt.Sprint("item-", numbers[i])
		items[i] = &item{names[i], float64(random(100000)) / 100}
	}
	text := strings.Join(parts, " ")
	data := []byte(text)
	sortItems := func() int {
		sorted := slices.Clone(items)
		slices.SortFunc(sorted, func(a, b *item) int { return cmp.Compare(a.weight, b.weight) })
		return int(sorted[1000].weight)
	}
	often := func(name string, rounds int, f func() int) {
		report(name, func() int { return repeated(rounds, f) })
	}

	often("find", 100, func() int { return max(strings.Index(text, "the cachet"), 1) })
	often("find_last", 100, func() int { return max(strings.LastIndex(text, "the cachet"), 1) })
	often("count", 100, func() int { return strings.Count(text, "e") })
	often("is_utf8", 20, func() int { return map[bool]int{true: 1}[utf8.ValidString(text)] })
	often("sha256", 20, func() int { return int(fmt.Sprintf("%x", sha256.Sum256(data))[0]) })
	often("split", 5, func() int { return len(strings.Split(text, " ")) })
	often("split_once", 20, func() int { return consume(text) })
	often("replace", 10, func() int { return len(strings.ReplaceAll(text, "cache", "store room")) })
	report("int_text", func() (sum int) {
		for _, n := range numbers {
			back, _ := strconv.Atoi(strconv.Itoa(n))
			sum += back
		}
		return sum
	})
	report("float_text", func() (sum int) {
		for _, each := range items {
			back, _ := strconv.ParseFloat(strconv.FormatFloat(each.weight, 'g', -1, 64), 64)
			sum += int(back)
		}
		return sum
	})
	report("int_keys", func() int { return tally(numbers) })
	report("string_keys", func() int { return tally(names) })
	report("remove", func() int { return slide(numbers) })
	report("sort_ints", func() int { return slices.Sorted(slices.Values(numbers))[1000] })
	report("sort_strings", func() int { return len(slices.Sorted(slices.Values(names))[1000]) })
	report("sort_by", sortItems)
	report("sort_with", sortItems)
}
