package disk

import (
	"path/filepath"
	"sync/atomic"
)

// Kind is what an Op does.
type Kind int

// The kinds of operation.
const (
	Create Kind = iota // create a file, unless it exists
	Write
	Truncate // set the length to Offset
	Sync
	Mkdir
	Move
	Unlink
	SyncDir // sync the folder at Path
)

// Op is one change to the disk. A hook sees absolute paths.
type Op struct {
	Kind     Kind
	Path, To string
	Offset   int64
	Data     []byte
}

// Hook intercepts every change to the disk, in tests.
type Hook interface {
	// Do performs op by calling apply. To simulate a failure, it may pass less data or not call apply at all.
	Do(op Op, apply func(Op) error) error
	// VFS returns the name of a SQLite VFS that sends its changes through Do too.
	VFS() string
}

var hook atomic.Pointer[Hook]

// SetHook installs a hook for the whole process, and returns a function that removes it.
func SetHook(h Hook) (remove func()) {
	hook.Store(&h)
	return func() { hook.Store(nil) }
}

func do(op Op, apply func(Op) error) error {
	h := hook.Load()
	if h == nil {
		return apply(op)
	}
	op.Path = absolute(op.Path)
	if op.To != "" {
		op.To = absolute(op.To)
	}
	return (*h).Do(op, apply)
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
