// A DPLL solver with unit propagation, as in a dependency resolver: int-keyed maps and small records.
package main

import "fmt"

var seed = 20240229

func random(n int) int {
	seed = seed * 48271 % 2147483647
	return seed % n
}

type Clause struct{ literals []int }

type Choice struct {
	value bool
	level int
}

type Solver struct {
	clauses   []*Clause
	uses      map[int][]*Clause
	chosen    map[int]Choice
	trail     []int
	decisions int
}

func abs(n int) int {
	if n < 0 {
		return -n
	}
	return n
}

func (s *Solver) assign(literal, level int) {
	s.chosen[abs(literal)] = Choice{literal > 0, level}
	s.trail = append(s.trail, literal)
}

// open gives the literals of a clause that are still open, unless it is satisfied.
func (s *Solver) open(clause *Clause) (free []int, satisfied bool) {
	for _, literal := range clause.literals {
		if choice, ok := s.chosen[abs(literal)]; !ok {
			free = append(free, literal)
		} else if choice.value == (literal > 0) {
			return nil, true
		}
	}
	return free, false
}

func (s *Solver) propagate(start, level int) bool {
	for next := start; next < len(s.trail); next++ {
		for _, clause := range s.uses[-s.trail[next]] {
			if free, satisfied := s.open(clause); satisfied {
				continue
			} else if len(free) == 0 {
				return false
			} else if len(free) == 1 {
				s.assign(free[0], level)
			}
		}
	}
	return true
}

func (s *Solver) pick() (best int, found bool) {
	scores, highest := map[int]int{}, 0
	for _, clause := range s.clauses {
		free, _ := s.open(clause)
		for _, literal := range free {
			score := scores[abs(literal)] + 1
			if len(free) == 2 {
				score += 4
			}
			scores[abs(literal)] = score
			if score > highest {
				highest, best = score, literal
			}
		}
	}
	return best, highest > 0
}

func (s *Solver) solve(level int) bool {
	literal, found := s.pick()
	if !found {
		return true
	}
	for _, attempt := range []int{literal, -literal} {
		s.decisions++
		mark := len(s.trail)
		s.assign(attempt, level)
		if s.propagate(mark, level) && s.solve(level+1) {
			return true
		}
		for _, undone := range s.trail[mark:] {
			delete(s.chosen, abs(undone))
		}
		s.trail = s.trail[:mark]
	}
	return false
}

func literal() int {
	id := 1000 + random(110)*37
	if random(2) == 0 {
		return id
	}
	return -id
}

const inputs = 30

func main() {
	solved, decisions, depths := 0, 0, 0
	for round := 0; round < inputs; round++ {
		s := &Solver{uses: map[int][]*Clause{}, chosen: map[int]Choice{}}
		for i := 0; i < 465; i++ {
			clause := &Clause{[]int{literal(), literal(), literal()}}
			s.clauses = append(s.clauses, clause)
			for _, literal := range clause.literals {
				s.uses[literal] = append(s.uses[literal], clause)
			}
		}
		if s.solve(1) {
			solved++
		}
		decisions += s.decisions
		for _, choice := range s.chosen {
			depths += choice.level
		}
	}
	fmt.Printf("%d solved, %d decisions, depths %d\n", solved, decisions, depths)
}
