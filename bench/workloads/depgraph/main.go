// Reads a build file into a graph. After each change it finds the stale targets, and schedules them on eight cores.
package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

var seed = 20240229

func random(n int) int {
	seed = seed * 48271 % 2147483647
	return seed % n
}

type Target struct {
	name         string
	cost         int
	needs, users []int
}

type Job struct{ key, id int }

func (a Job) before(b Job) bool {
	return a.key < b.key || a.key == b.key && a.id < b.id
}

// A Heap has the least on top. container/heap would box each job, and call through an interface.
type Heap []Job

func (h *Heap) push(item Job) {
	i, items := len(*h), append(*h, item)
	for ; i > 0 && item.before(items[(i-1)/2]); i = (i - 1) / 2 {
		items[i] = items[(i-1)/2]
	}
	items[i], *h = item, items
}

func (h *Heap) pop() Job {
	top, last, items := (*h)[0], (*h)[len(*h)-1], (*h)[:len(*h)-1]
	i := 0
	for 2*i+1 < len(items) {
		child := 2*i + 1
		if child+1 < len(items) && items[child+1].before(items[child]) {
			child++
		}
		if !items[child].before(last) {
			break
		}
		items[i], i = items[child], child
	}
	(*h)[i] = last
	*h = items
	return top
}

func name(id int) string {
	return "//pkg" + strconv.Itoa(id/20) + ":lib" + strconv.Itoa(id%20)
}

func generate(count int) string {
	var out strings.Builder
	for id := range count {
		fmt.Fprintf(&out, "%s %d", name(id), 1+random(200))
		for range min(id, random(6)) {
			out.WriteString(" " + name(id-1-random(min(id, 2000))))
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// A target comes after all that it needs.
func parse(text string) (targets []Target) {
	ids := map[string]int{}
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		cost, err := strconv.Atoi(words[1])
		if err != nil {
			panic(err)
		}
		target := Target{name: words[0], cost: cost}
		for _, word := range words[2:] {
			need := ids[word]
			target.needs = append(target.needs, need)
			targets[need].users = append(targets[need].users, len(targets))
		}
		ids[target.name] = len(targets)
		targets = append(targets, target)
	}
	return targets
}

func stale(targets []Target, changed int) map[int]bool {
	found := map[int]bool{changed: true}
	for queue := []int{changed}; len(queue) > 0; queue = queue[1:] {
		for _, user := range targets[queue[0]].users {
			if !found[user] {
				found[user] = true
				queue = append(queue, user)
			}
		}
	}
	return found
}

// When the last one ends. Of those that are ready, the one with the longest path ahead of it starts first.
func schedule(targets []Target, wanted map[int]bool) (now int) {
	ahead, waiting := make([]int, len(targets)), make([]int, len(targets))
	var ready, running Heap
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(wanted))) {
		target, most := &targets[id], 0
		for _, user := range target.users {
			most = max(most, ahead[user])
		}
		ahead[id] = target.cost + most
		for _, need := range target.needs {
			if wanted[need] {
				waiting[id]++
			}
		}
		if waiting[id] == 0 {
			ready.push(Job{-ahead[id], id})
		}
	}
	for {
		for len(running) < 8 && len(ready) > 0 {
			id := ready.pop().id
			running.push(Job{now + targets[id].cost, id})
		}
		if len(running) == 0 {
			return now
		}
		done := running.pop()
		now = done.key
		for _, user := range targets[done.id].users {
			if waiting[user]--; waiting[user] == 0 {
				ready.push(Job{-ahead[user], user})
			}
		}
	}
}

const inputs = 40000

func main() {
	text := generate(inputs)
	built, time := 0, 0
	for range 5 {
		targets := parse(text)
		for range 12 {
			wanted := stale(targets, random(len(targets)))
			built += len(wanted)
			time += schedule(targets, wanted)
		}
	}
	fmt.Printf("%d targets built in %d ms\n", built, time)
}
