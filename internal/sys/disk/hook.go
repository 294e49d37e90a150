package disk

import (
	"path/filepath"
	"sync/atomic"
)

// Kind is what an Op does.
type Kind int

// The kinds.
const (
	Create Kind = iota // a file, unless it exists
	Write
	Truncate // to Offset
	Sync
	Mkdir
	Move
	Unlink
	SyncNames // of the folder at Path
)

// Op is one change to the disk. A hook sees absolute paths.
type Op struct {
	Kind     Kind
	Path, To string
	Offset   int64
	Data     []byte
}

// Hook stands between the program and the disk, in tests.
type Hook interface {
	// Do carries op out by calling apply, perhaps with less data, or does not.
	Do(op Op, apply func(Op) error) error
	// VFS names the SQLite VFS whose changes reach Do too.
	VFS() string
}

var hook atomic.Pointer[Hook]

// SetHook installs a hook for the whole process, and returns what removes it.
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
