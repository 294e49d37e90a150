package sqlite

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/dogged-crawler/dogged/internal/sys/oslock"
)

func (c *database) acquireLock() (*os.File, error) {
	for {
		lock, err := os.OpenFile(c.base+lockSuffix, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil, addRemedy(fmt.Errorf("lock crawl %q: %w", c.name, err))
		}
		if err := oslock.Lock(lock); err != nil {
			_ = lock.Close()
			if !errors.Is(err, oslock.ErrHeld) {
				return nil, fmt.Errorf("lock crawl %q: %w", c.name, err)
			}
			pid, _ := os.ReadFile(lock.Name())
			return nil, heldError{c.name, string(pid)}
		}
		if oslock.StillNamed(lock) {
			// The process id is used only in heldError's message, so a failure to write it is ignored.
			_ = lock.Truncate(0)
			_, _ = lock.WriteString(strconv.Itoa(os.Getpid()))
			return lock, nil
		}
		_ = lock.Close() // Delete removed the file while we waited, so lock a new one
	}
}

type heldError struct{ name, pid string }

func (e heldError) Error() string {
	return fmt.Sprintf("crawl %q is already running in process %s; stop that one or wait for it, or choose another --name",
		e.name, e.pid)
}
