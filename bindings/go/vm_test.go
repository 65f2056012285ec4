package langvm

// What is particular to the Go binding.

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"reflect"
	"syscall"
	"testing"
	"time"
)

var background = context.Background()

func open(t *testing.T, options Options) *VM {
	vm, err := New(options)
	expect(t, err, nil)
	_, err = vm.AddPath(".")
	expect(t, err, nil)
	t.Cleanup(func() { expect(t, vm.Close(), nil) })
	return vm
}

func expect(t *testing.T, found, wanted any) {
	t.Helper()
	if !reflect.DeepEqual(found, wanted) {
		t.Fatalf("found %#v, not %#v", found, wanted)
	}
}

func outcome(result any, err error) any {
	if err != nil {
		return err
	}
	return result
}

func TestValues(t *testing.T) {
	vm := open(t, Options{})
	expect(t, outcome(vm.Call(background, "values.of_string", "a\xff")), []any{"a\xff", int64(2)})
	expect(t, outcome(vm.Call(background, "values.of_set", [3]int8{3, 1, 3})), []any{int64(3), int64(1)})
	cycle := []any{nil, nil}
	cycle[0], cycle[1] = cycle, cycle
	_, err := vm.Call(background, "values.of_any", cycle)
	expect(t, errors.Is(err, ErrWrongType), true)
	_, err = vm.Add(nil)
	expect(t, errors.Is(err, ErrRefused), true)

	expect(t, outcome(vm.Call(background, "objects.keep", HostObject{[]int{1}})), nil)
	expect(t, outcome(vm.Call(background, "objects.first")), []int{1})
	expect(t, outcome(vm.Call(background, "objects.peek", &Account{}, "id")), false)
}

type scales struct{}

func (scales) Weigh(_ context.Context, unit uint8, loads []float32) (float32, error) {
	if len(loads) == 0 {
		return 0, os.ErrInvalid
	}
	return float32(unit) * loads[0], nil
}

func TestMethodsConvertTheirArguments(t *testing.T) {
	weigh := func(arguments ...any) any { return outcome(callMethod(background, scales{}, "weigh", arguments)) }
	expect(t, weigh(int64(2), []any{1.5}), float32(3))
	expect(t, weigh(int64(2), []any{}), os.ErrInvalid)
	expect(t, weigh(int64(256), []any{}).(error).Error(), "weigh takes a uint8, which this int64 does not fit")
}

func TestALongCallLetsOthersRunAndEndsWithItsContext(t *testing.T) {
	vm := open(t, Options{})
	expect(t, vm.Load(background, "limits"), nil)
	ctx, cancel := context.WithCancel(background)
	results := make(chan any)
	go func() { results <- outcome(vm.Call(ctx, "limits.spin_in_try")) }()
	for n := int64(0); n < 8; n++ {
		go func(n int64) { results <- outcome(vm.Call(background, "limits.depth", n)) == n }(n)
	}
	for n := 0; n < 8; n++ {
		expect(t, <-results, true)
	}
	cancel()
	expect(t, <-results, context.Canceled)
}

func TestHostFunctions(t *testing.T) {
	vm := open(t, Options{Budget: 50_000})
	var body Func
	lookup := func(ctx context.Context, arguments []any) (any, error) { return body(ctx, arguments) }
	expect(t, vm.Define("calls.lookup", "", lookup), nil)
	guarded := func(function Func) (result any) {
		defer func() {
			if cause := recover(); cause != nil {
				result = cause
			}
		}()
		body = function
		return outcome(vm.Call(background, "calls.guarded"))
	}
	expect(t, guarded(func(ctx context.Context, _ []any) (any, error) { return vm.Call(ctx, "limits.spin") }),
		ErrBudgetSpent)
	expect(t, guarded(func(context.Context, []any) (any, error) { panic("dropped") }), "dropped")
	expect(t, guarded(func(context.Context, []any) (any, error) { return nil, vm.Close() }),
		"caught the VM cannot be closed during a call")
	expect(t, vm.Close(), nil)
	expect(t, outcome(vm.Call(background, "calls.double", 1)), ErrClosed)
}

func TestGrants(t *testing.T) {
	vm := open(t, Options{Grant: GrantCFunctions | GrantJIT, Arguments: []string{"é"}})
	expect(t, outcome(vm.Call(background, "files.arguments")), []any{"é"})
	expect(t, outcome(vm.Call(background, "native.magnitude", -4)), int64(4))

	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	expect(t, outcome(vm.Call(background, "children.run")), nil)
	expect(t, exec.Command("true").Run(), nil)
	select {
	case <-ended:
	case <-time.After(time.Minute):
		t.Fatal("the guest's child took Go's handler of SIGCHLD")
	}
	expect(t, outcome(vm.Call(background, "files.leave")), &ExitError{3})
}
