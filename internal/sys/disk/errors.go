package disk

import (
	"errors"
	"slices"
	"syscall"

	"github.com/ncruces/go-sqlite3"
)

// Remedy is the advice to give a user about an error for which [IsFullOrFailing] is true.
const Remedy = "make room on the disk or mend it"

var diskErrors = []error{syscall.ENOSPC, syscall.EIO, syscall.EDQUOT, syscall.EFBIG, sqlite3.FULL, sqlite3.IOERR}

// IsFullOrFailing reports whether an error was caused by a full or failing disk.
func IsFullOrFailing(err error) bool {
	return slices.ContainsFunc(diskErrors, func(target error) bool { return errors.Is(err, target) })
}
