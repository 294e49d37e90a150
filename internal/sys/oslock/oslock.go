// Package oslock takes advisory locks on open files. A lock ends when its file
// is closed or its process dies, so it never has to be cleaned up.
//
// The usual libraries open the file themselves and lock its first byte, which
// on Windows would shut out both our own writes to a feed and its readers.
package oslock

import (
	"errors"
	"os"
	"time"
)

// ErrHeld means that someone else has the lock.
var ErrHeld = errors.New("locked by another process")

// lockTimeout outlasts a [Held] in another process, and a killed owner's last moments.
const lockTimeout = 500 * time.Millisecond

// Lock makes f's lock ours alone, or returns [ErrHeld].
func Lock(f *os.File) error {
	for deadline := time.Now().Add(lockTimeout); ; time.Sleep(5 * time.Millisecond) {
		if err := tryLock(f, true); !errors.Is(err, ErrHeld) || time.Now().After(deadline) {
			return err
		}
	}
}

// Held reports whether someone has locked the file at path.
func Held(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return errors.Is(tryLock(f, false), ErrHeld)
}

// StillNamed reports whether the name that f was opened by still leads to it. A
// lock on a file that has lost its name keeps nobody out.
func StillNamed(f *os.File) bool {
	open, err := f.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(f.Name())
	return err == nil && os.SameFile(open, named)
}
