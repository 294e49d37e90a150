package disk

import (
	"errors"
	"slices"
	"syscall"

	"github.com/ncruces/go-sqlite3"
)

// Remedy is the way out of an error for which [InTrouble] holds.
const Remedy = "make room on the disk or mend it"

var diskErrors = []error{syscall.ENOSPC, syscall.EIO, syscall.EDQUOT, syscall.EFBIG, sqlite3.FULL, sqlite3.IOERR}

// InTrouble reports whether an error comes of a disk that is full or failing.
func InTrouble(err error) bool {
	return slices.ContainsFunc(diskErrors, func(target error) bool { return errors.Is(err, target) })
}
