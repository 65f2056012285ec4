// Package langvm runs Lang units inside Go.
//
//	vm, err := langvm.New(langvm.Options{Budget: 1_000_000})
//	defer vm.Close()
//	_, err = vm.AddPath("rules.bc")
//	allowed, err := vm.Call(ctx, "rules.allow", user, "read")
package langvm

// #include <stdlib.h>
// #include "lang.h"
import "C"

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"unsafe"
)

// A Grant is a sum of what a guest may have besides its host functions.
type Grant uint

const (
	GrantSystem     Grant = 1 // files, processes, the network and the standard streams
	GrantCFunctions Grant = 2 // unsafe units, which can do all that the process can; implies GrantSystem
	GrantJIT        Grant = 4 // machine code for hot functions, which gives the guest no new reach
)

// Options are the settings of a VM. The zero value has no limits and no grants.
type Options struct {
	Budget         int64                             // the steps of each call, with those of calls inside it
	MaxHeap        uint64                            // the bytes in use
	Stdout, Stderr io.Writer                         // receive what is printed; by default, the process's own
	FindModule     func(name string) ([]byte, error) // gives the unit of a module that was not added, or nil
	Grant          Grant
	Arguments      []string // what os.args gives
}

// A Func is the body of an extern fn. The guest sees its error as host.Exception. A call that it makes with ctx
// shares the budget of the call that it serves.
type Func func(ctx context.Context, arguments []any) (any, error)

// A VM is one guest, with its own modules and heap. Goroutines may share it, and their calls may overlap: the guest
// runs one of them at a time, for some steps or until it needs the host.
type VM struct {
	mutex     sync.Mutex // guards all below; never held while the host's own code runs
	c         *C.LangVm
	options   Options
	functions map[string]Func
	objects   map[C.LangHandle]any
	handles   map[any]C.LangHandle
	calls     int
}

// The guest runs this many steps at a time, so that a context's end is noticed.
const slice = 1 << 22

// A context's value for a budgetKey is the *int64 of the steps that are left.
type budgetKey struct{ vm *VM }

var kinds = map[C.LangStatus]error{
	C.LANG_THREW:         ErrGuest,
	C.LANG_REFUSED:       ErrRefused,
	C.LANG_OUT_OF_MEMORY: ErrOutOfMemory,
	C.LANG_NOT_FOUND:     ErrNotFound,
	C.LANG_WRONG_TYPE:    ErrWrongType,
}

// New makes a VM.
func New(options Options) (*VM, error) {
	var seed uint64
	if err := binary.Read(rand.Reader, binary.LittleEndian, &seed); err != nil {
		return nil, err
	}
	if options.Stdout == nil {
		options.Stdout = os.Stdout
	}
	if options.Stderr == nil {
		options.Stderr = os.Stderr
	}
	vm := &VM{
		c:         C.lang_new(nil, nil, C.uint64_t(seed)),
		options:   options,
		functions: objectFunctions(),
		objects:   map[C.LangHandle]any{},
		handles:   map[any]C.LangHandle{},
	}
	if vm.c == nil {
		return nil, ErrOutOfMemory
	}
	runtime.SetFinalizer(vm, (*VM).Close)
	err := vm.with(options.Arguments, func(words []*C.char) error {
		C.lang_set_max_heap(vm.c, C.uint64_t(options.MaxHeap))
		return vm.check(C.lang_grant(vm.c, C.uint(options.Grant), unsafe.SliceData(words), C.size_t(len(words))))
	})
	if err != nil {
		return nil, err
	}
	return vm, nil
}

// Close frees the guest, and lets go of every object that it holds. It fails during a call.
func (vm *VM) Close() error {
	vm.mutex.Lock()
	defer vm.mutex.Unlock()
	if vm.calls > 0 {
		return errors.New("the VM cannot be closed during a call")
	}
	C.lang_free(vm.c)
	vm.c, vm.objects, vm.handles = nil, nil, nil
	return nil
}

// SetBudget sets the steps of each later call. 0 is no limit.
func (vm *VM) SetBudget(steps int64) {
	vm.mutex.Lock()
	defer vm.mutex.Unlock()
	vm.options.Budget = steps
}

// Add offers a unit or an uncompressed tar archive, and gives its module or entry module.
func (vm *VM) Add(data []byte) (module string, err error) {
	err = vm.with(nil, func([]*C.char) error {
		module, err = vm.add(data, "a unit")
		return err
	})
	return module, err
}

// AddPath does the same for a folder, a tarball, or a unit with the folder that holds it.
func (vm *VM) AddPath(path string) (module string, err error) {
	err = vm.with([]string{path}, func(words []*C.char) error {
		var name *C.char
		status := C.lang_add_path(vm.c, words[0], &name)
		module = C.GoString(name)
		return vm.check(status)
	})
	return module, err
}

// Define supplies an extern fn, such as "rules.lookup". A signature such as "fn(string) -> int" is checked when
// its module links; "" is not.
func (vm *VM) Define(name, signature string, function Func) error {
	return vm.with([]string{name, signature}, func(words []*C.char) error {
		err := vm.check(C.lang_declare(vm.c, words[0], words[1]))
		if err == nil {
			vm.functions[name] = function
		}
		return err
	})
}

// Load links and initialises a module now, and not at its first call.
func (vm *VM) Load(ctx context.Context, module string) error {
	return vm.with([]string{module}, func(words []*C.char) error {
		var call C.LangHandle
		err := vm.check(C.lang_load(vm.c, words[0], &call))
		if err == nil {
			_, err = vm.run(ctx, call)
		}
		return err
	})
}

// Call calls a public function, such as "rules.allow", with arguments by position. If ctx ends first, so does the
// call, with its cause. The error of a host function that the guest does not catch comes back as itself.
func (vm *VM) Call(ctx context.Context, name string, arguments ...any) (any, error) {
	return vm.call(ctx, name, arguments)
}

// Apply is Call with arguments by name.
func (vm *VM) Apply(ctx context.Context, name string, arguments map[string]any) (any, error) {
	return vm.call(ctx, name, arguments)
}

// Collect frees what the guest no longer reaches, and lets go of the Go values among it.
func (vm *VM) Collect() error {
	if err := vm.with(nil, func([]*C.char) error { return vm.check(C.lang_collect(vm.c)) }); err != nil {
		return err
	}
	return vm.Load(context.Background(), "std.core")
}

// with runs action under the lock, with a copy for C of each name. Unlocking keeps the finaliser off until then.
func (vm *VM) with(names []string, action func(words []*C.char) error) error {
	words := make([]*C.char, len(names))
	for i, name := range names {
		if strings.ContainsRune(name, 0) {
			return fmt.Errorf("%q holds a NUL", name)
		}
		words[i] = C.CString(name)
		defer C.free(unsafe.Pointer(words[i]))
	}
	vm.mutex.Lock()
	defer vm.mutex.Unlock()
	if vm.c == nil {
		return ErrClosed
	}
	return action(words)
}

// outside runs the host's own code, which may use the VM, or panic.
func (vm *VM) outside(action func()) {
	vm.mutex.Unlock()
	defer vm.mutex.Lock()
	action()
}

func sized(data []byte) (*C.char, C.size_t) {
	return (*C.char)(unsafe.Pointer(unsafe.SliceData(data))), C.size_t(len(data))
}

func (vm *VM) failure(status C.LangStatus) *Error {
	return &Error{Message: C.GoString(C.lang_error(vm.c)), kind: kinds[status]}
}

func (vm *VM) check(status C.LangStatus) error {
	if status == C.LANG_OK {
		return nil
	}
	return vm.failure(status)
}

func (vm *VM) add(data []byte, origin string) (string, error) {
	name := C.CString(origin)
	defer C.free(unsafe.Pointer(name))
	var module *C.char
	start, size := sized(data)
	err := vm.check(C.lang_add(vm.c, name, unsafe.Pointer(start), size, &module))
	return C.GoString(module), err
}

// hasIdentity is false for what cannot be a map's key, such as a slice. That is a new object each time it is sent.
func hasIdentity(object any) bool {
	return object == nil || reflect.ValueOf(object).Comparable()
}

func (vm *VM) handleOf(object any) (uint64, error) {
	known := hasIdentity(object)
	if known && vm.handles[object] != 0 {
		return uint64(vm.handles[object]), nil
	}
	var handle C.LangHandle
	if err := vm.check(C.lang_object_new(vm.c, nil, &handle)); err != nil {
		return 0, err
	}
	vm.objects[handle] = object
	if known {
		vm.handles[object] = handle
	}
	return uint64(handle), nil
}

func (vm *VM) text(call C.LangHandle) []byte {
	var size C.size_t
	start := C.lang_event_text(vm.c, call, &size)
	return append([]byte(nil), unsafe.Slice((*byte)(unsafe.Pointer(start)), size)...)
}

func (vm *VM) value(call C.LangHandle) any {
	return decode(vm.text(call), func(handle uint64) any { return vm.objects[C.LangHandle(handle)] }, nativeMap)
}

func (vm *VM) call(ctx context.Context, name string, arguments any) (result any, err error) {
	err = vm.with([]string{name}, func(words []*C.char) error {
		json, err := encode(arguments, vm.handleOf)
		if err != nil {
			return err
		}
		var call C.LangHandle
		start, size := sized(json)
		if err = vm.check(C.lang_call(vm.c, words[0], start, size, &call)); err == nil {
			result, err = vm.run(ctx, call)
		}
		return err
	})
	return result, err
}

func (vm *VM) run(ctx context.Context, call C.LangHandle) (any, error) {
	vm.calls++
	defer func() {
		vm.calls--
		C.lang_end(vm.c, call)
	}()
	left, inner := ctx.Value(budgetKey{vm}).(*int64)
	if !inner {
		steps := vm.options.Budget
		if steps == 0 {
			steps = math.MaxInt64
		}
		left = &steps
		ctx = context.WithValue(ctx, budgetKey{vm}, left)
	}
	for ctx.Err() == nil {
		var event C.LangEvent
		steps := min(slice, *left)
		C.lang_set_budget(vm.c, C.int64_t(steps))
		status := C.lang_next(vm.c, call, &event)
		*left -= steps - int64(C.lang_budget(vm.c))
		switch {
		case status != C.LANG_OK:
			return nil, vm.callFailure(call, status)
		case event == C.LANG_EVENT_DONE:
			return vm.value(call), nil
		case event == C.LANG_EVENT_BUDGET && *left <= 0:
			return nil, ErrBudgetSpent
		}
		if err := vm.handle(ctx, call, event); err != nil {
			return nil, err
		}
	}
	return nil, context.Cause(ctx)
}

func (vm *VM) callFailure(call C.LangHandle, status C.LangStatus) error {
	failure := vm.failure(status)
	failure.Trace = string(vm.text(call))
	if status == C.LANG_THREW {
		if own, ok := vm.objects[C.lang_event_object(vm.c, call)].(error); ok {
			return own
		}
		failure.Type = C.GoString(C.lang_event_name(vm.c, call))
	}
	return failure
}

func (vm *VM) handle(ctx context.Context, call C.LangHandle, event C.LangEvent) (err error) {
	name := C.GoString(C.lang_event_name(vm.c, call))
	switch event {
	case C.LANG_EVENT_CALL:
		return vm.answer(ctx, call, vm.functions[name])
	case C.LANG_EVENT_OUTPUT:
		writer, data := vm.options.Stdout, vm.text(call)
		if name == "stderr" {
			writer = vm.options.Stderr
		}
		vm.outside(func() { _, err = writer.Write(data) })
	case C.LANG_EVENT_MODULE:
		var unit []byte
		if find := vm.options.FindModule; find != nil {
			vm.outside(func() { unit, err = find(name) })
		}
		if unit != nil && err == nil {
			_, err = vm.add(unit, name)
		}
	case C.LANG_EVENT_RELEASED:
		handle := C.lang_event_object(vm.c, call)
		if object := vm.objects[handle]; hasIdentity(object) {
			delete(vm.handles, object)
		}
		delete(vm.objects, handle)
	case C.LANG_EVENT_BUDGET:
		vm.outside(runtime.Gosched)
	case C.LANG_EVENT_EXIT:
		var status C.int64_t
		C.lang_get_int(vm.c, call, 0, &status)
		return &ExitError{int64(status)}
	}
	return err
}

func (vm *VM) answer(ctx context.Context, call C.LangHandle, function Func) error {
	var result any
	var failure error
	arguments := vm.value(call).([]any)
	vm.outside(func() { result, failure = function(ctx, arguments) })
	if failure == nil {
		var reply []byte
		if reply, failure = encode(result, vm.handleOf); failure == nil {
			start, size := sized(reply)
			return vm.check(C.lang_reply(vm.c, call, start, size))
		}
	}
	var message string
	vm.outside(func() { message = failure.Error() })
	handle, err := vm.handleOf(failure)
	if err != nil {
		return err
	}
	start, size := sized([]byte(message))
	return vm.check(C.lang_throw(vm.c, call, start, size, C.LangHandle(handle)))
}
