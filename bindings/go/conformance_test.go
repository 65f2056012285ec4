package langvm

// These tests run in a folder that holds the guests of tests/embed, compiled, and its conformance.txt.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

type Principal struct{ Name string }

type Account struct {
	Principal
	id uint64
}

func (*Account) HasRole(role string) bool { return role == "admin" }

type line struct {
	number     int
	verb, rest string
}

type script struct {
	*testing.T
	lines   []line
	number  int
	vm      *VM
	objects map[uint64]*Account
	thrown  error
}

type stream struct {
	*script
	name string
}

func (s stream) Write(data []byte) (int, error) {
	s.expect(string(data), s.take(s.name, string(data))+"\n")
	return len(data), nil
}

func (s *script) sees(verb string) bool { return len(s.lines) > 0 && s.lines[0].verb == verb }

func (s *script) take(verb string, found any) string {
	next := s.lines[0]
	s.lines, s.number = s.lines[1:], next.number
	if next.verb != verb {
		s.Fatalf("conformance.txt:%d: found %s %v", s.number, verb, found)
	}
	return next.rest
}

// The text of a value tells 1 from 1.0 and 0.0 from -0.0, and finds a NaN equal to itself.
func (s *script) expect(found, wanted any) {
	show := func(value any) string {
		text, err := encode(value, func(object any) (uint64, error) { return object.(*Account).id, nil })
		return fmt.Sprint(string(text), err)
	}
	if show(found) != show(wanted) {
		s.Fatalf("conformance.txt:%d: found %s, not %s", s.number, show(found), show(wanted))
	}
}

func (s *script) expectText(found, part string) {
	if !strings.Contains(found, part) {
		s.expect(found, part)
	}
}

func (s *script) value(json string, mapOf func(Map) any) any {
	json = regexp.MustCompile(`@(\d)`).ReplaceAllString(json, `{"$$object":$1}`)
	return decode([]byte(json), func(id uint64) any {
		if s.objects[id] == nil {
			s.objects[id] = &Account{Principal{"ada"}, id}
		}
		return s.objects[id]
	}, mapOf)
}

func (s *script) count(verb string) int64 {
	count, err := strconv.ParseInt(s.take(verb, ""), 10, 64)
	s.expect(err == nil, true)
	return count
}

func (s *script) findModule(name string) ([]byte, error) {
	s.expect(name, s.take("wants", name))
	if !s.sees("add") {
		return nil, nil
	}
	return os.ReadFile(s.take("add", "") + ".bc")
}

func (s *script) answer(ctx context.Context, name string, arguments []any) (any, error) {
	wanted, json, _ := strings.Cut(s.take("asks", name), " ")
	s.expect([]any{name, arguments}, []any{wanted, s.value(json, nativeMap)})
	for s.sees("call") {
		s.call(ctx)
	}
	if s.sees("throw") {
		s.thrown = errors.New(s.take("throw", ""))
		return nil, s.thrown
	}
	return s.value(s.take("reply", ""), nativeMap), nil
}

func (s *script) call(ctx context.Context) {
	name, json, _ := strings.Cut(s.take("call", ""), " ")
	var result any
	var err error
	if arguments, ok := s.value(json, func(ordered Map) any { return ordered }).([]any); ok {
		result, err = s.vm.Call(ctx, name, arguments...)
	} else {
		result, err = s.vm.Apply(ctx, name, s.value(json, nativeMap).(map[string]any))
	}
	if err == nil {
		s.expect(result, s.value(s.take("done", result), nativeMap))
		return
	}
	if errors.Is(err, ErrBudgetSpent) {
		s.take("spent", err)
		return
	}
	kind, text, _ := strings.Cut(s.take("fails", err), " ")
	s.expectText(err.Error(), text)
	kinds := map[string]error{
		"refused": ErrRefused, "memory": ErrOutOfMemory, "not-found": ErrNotFound, "wrong-type": ErrWrongType,
		"host": s.thrown,
	}
	if kinds[kind] != nil {
		s.expect(errors.Is(err, kinds[kind]), true)
		return
	}
	s.expect([]any{errors.Is(err, ErrGuest), err.(*Error).Type}, []any{true, kind})
	for s.sees("trace") {
		s.expectText(err.(*Error).Trace, s.take("trace", ""))
	}
}

func (s *script) act() (err error) {
	switch {
	case s.sees("case"):
		s.take("case", "")
		options := Options{Stdout: stream{s, "stdout"}, Stderr: stream{s, "stderr"}, FindModule: s.findModule}
		if s.sees("heap") {
			options.MaxHeap = uint64(s.count("heap"))
		}
		s.objects = map[uint64]*Account{}
		s.vm, err = New(options)
	case s.sees("budget"):
		s.vm.SetBudget(s.count("budget"))
	case s.sees("add"):
		wanted := s.take("add", "")
		unit, _ := os.ReadFile(wanted + ".bc")
		module, _ := s.vm.Add(unit)
		s.expect(module, wanted)
	case s.sees("declare"):
		name, signature, _ := strings.Cut(s.take("declare", ""), " ")
		err = s.vm.Define(name, signature, func(ctx context.Context, arguments []any) (any, error) {
			return s.answer(ctx, name, arguments)
		})
	case s.sees("holds"):
		err = s.vm.Collect()
		s.expect(max(len(s.vm.objects), len(s.vm.handles)), s.count("holds"))
	default:
		s.call(context.Background())
	}
	return err
}

func TestConformance(t *testing.T) {
	text, err := os.ReadFile("conformance.txt")
	s := &script{T: t}
	all := strings.Split(string(text), "\n")
	for i := 0; i < len(all); i++ {
		if strings.HasPrefix(all[i], "asks std.host.") {
			i++
		} else if verb, rest, _ := strings.Cut(all[i], " "); verb != "" && verb[0] != '#' {
			s.lines = append(s.lines, line{i + 1, verb, rest})
		}
	}
	for err == nil && len(s.lines) > 0 {
		err = s.act()
	}
	if err != nil {
		t.Fatalf("conformance.txt:%d: %v", s.number, err)
	}
	fmt.Println(s.number, "lines")
}
