// Package oslock takes advisory locks on open files. A lock ends when its file
// is closed or its process dies, so it never has to be cleaned up.
//
// The usual libraries open the file themselves and lock its first byte. On Windows, that would block both our own writes to
// a feed's file and other programs that read it.
package oslock

import (
	"errors"
	"os"
	"time"
)

// ErrHeld means that someone else has the lock.
var ErrHeld = errors.New("locked by another process")

// lockTimeout is how long Lock retries. It covers the brief lock that [Held] takes in another process, and the time that a
// killed process needs to exit.
const lockTimeout = 500 * time.Millisecond

// Lock locks f exclusively, or returns [ErrHeld].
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

// StillNamed reports whether the path that f was opened with still refers to f. A lock on a file that has been removed or
// replaced excludes nobody.
func StillNamed(f *os.File) bool {
	open, err := f.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(f.Name())
	return err == nil && os.SameFile(open, named)
}
