package langvm

import (
	"errors"
	"fmt"
)

// The kinds of failure, for [errors.Is].
var (
	ErrGuest       = errors.New("the guest did not catch an error")
	ErrRefused     = errors.New("a unit is missing or damaged, or does not link")
	ErrOutOfMemory = errors.New("the heap passed its limit, or memory ran out")
	ErrNotFound    = errors.New("the module exports no such function")
	ErrWrongType   = errors.New("a value is not what the guest declares")
	ErrBudgetSpent = errors.New("the call has spent its budget")
	ErrClosed      = errors.New("the VM is closed")
)

// An Error is a failure that the VM reports. It wraps its kind, such as [ErrRefused].
type Error struct {
	Message string
	Type    string // of an error that the guest did not catch, such as "IndexError" or "rules.Denied"
	Trace   string // the guest's frames, if it was running
	kind    error
}

func (e *Error) Error() string {
	if e.Type != "" {
		return e.Type + ": " + e.Message
	}
	return e.Message
}

func (e *Error) Unwrap() error { return e.kind }

// An ExitError says that the guest called os.exit.
type ExitError struct{ Status int64 }

func (e *ExitError) Error() string { return fmt.Sprintf("the guest exited with status %d", e.Status) }
