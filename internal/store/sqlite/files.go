package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// fileStates describes a database and its write-ahead log at one moment, by their paths. A file that is missing is nil.
type fileStates map[string]fs.FileInfo

func statFiles(database string) fileStates {
	states := fileStates{}
	for _, path := range []string{database, database + "-wal"} {
		states[path], _ = os.Stat(path)
	}
	return states
}

// checkInPlace returns an error if a file has since been removed or replaced. The system lets a process go on writing to such
// a file, and throws it all away when the process ends.
func (states fileStates) checkInPlace() error {
	for path, before := range states {
		now, err := os.Stat(path)
		if before != nil && (errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(before, now)) {
			return &crawl.StoreError{Err: crawl.WithRemedy(
				fmt.Errorf("the store's file %s was removed, moved or replaced while it was in use", path),
				"if the store was moved, name its new place with --store; otherwise what it held is gone, "+
					"and the same command goes on from what is there now")}
		}
	}
	return nil
}

// checkUnchanged returns an error if a file has since been written. An empty log, which any reader may create, counts as none.
func (states fileStates) checkUnchanged() error {
	isEmpty := func(info fs.FileInfo) bool { return info == nil || info.Size() == 0 }
	for path, before := range states {
		now, _ := os.Stat(path)
		if isEmpty(before) != isEmpty(now) ||
			!isEmpty(now) && (now.Size() != before.Size() || !now.ModTime().Equal(before.ModTime())) {
			return errors.New("another process has begun to write to it; run the same command again")
		}
	}
	return nil
}
