// Runs a unit's main with nothing granted: all that it can do is compute and print.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"langvm"
)

func run(path string) (any, error) {
	vm, err := langvm.New(langvm.Options{})
	if err != nil {
		return nil, err
	}
	defer vm.Close()
	module, err := vm.AddPath(path)
	if err != nil {
		return nil, err
	}
	return vm.Call(context.Background(), module+".main")
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: host UNIT")
		os.Exit(2)
	}
	result, err := run(os.Args[1])
	if err == nil {
		status, _ := result.(int64)
		os.Exit(int(uint8(status)))
	}
	fmt.Fprintln(os.Stderr, "host:", err)
	var failure *langvm.Error
	if errors.As(err, &failure) {
		fmt.Fprint(os.Stderr, failure.Trace)
	}
	if errors.Is(err, langvm.ErrGuest) || errors.Is(err, langvm.ErrOutOfMemory) {
		os.Exit(1)
	}
	os.Exit(125)
}
