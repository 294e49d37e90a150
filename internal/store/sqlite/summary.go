package sqlite

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

// A crawl's summary is a file beside its database. It begins with the size and the time that the database had when it was
// written, and counts only while those are still the same. It may be deleted at any time.
const summarySuffix = ".summary"

// Summary returns what was last saved about a crawl, or nil if the crawl may have changed since. Save stores a new summary of the
// crawl as it is now. It ignores errors, since the store may be read-only.
func (f Folder) Summary(name string) (summary []byte, save func([]byte)) {
	base := f.base(name)
	stamp := stampOf(base + dbSuffix)
	if stamp == nil {
		return nil, func([]byte) {}
	}
	stored, _ := os.ReadFile(base + summarySuffix)
	if rest, ok := bytes.CutPrefix(stored, stamp); ok {
		summary = rest
	}
	return summary, func(summary []byte) {
		if bytes.Equal(stamp, stampOf(base+dbSuffix)) {
			_ = os.WriteFile(base+summarySuffix, append(stamp, summary...), 0o600)
		}
	}
}

// stampOf returns nil for a database that is open, or that a process has died with.
func stampOf(path string) []byte {
	files := statFiles(path)
	if files[path] == nil || files[path+"-wal"] != nil {
		return nil
	}
	return fmt.Appendln(nil, files[path].Size(), files[path].ModTime().UnixNano())
}

// dropSummary removes the summary before the first write, since some file systems' times are too coarse to show every change.
func (c *database) dropSummary() {
	c.summaryDropped.Do(func() { _ = os.Remove(c.base + summarySuffix) })
}

// OpenIdle opens a crawl that no process has open, for reading only. That takes a third of the time of [Folder.Open]. A read
// fails if another process writes to the crawl meanwhile.
func (f Folder) OpenIdle(name string) (driver.Database, error) {
	c := &database{name: name, base: f.base(name), readOnly: os.ErrPermission}
	if stampOf(c.base+dbSuffix) == nil {
		return nil, errors.New("the crawl is in use")
	}
	return c, c.openReader(disk.OpenSQLitePrivately, true, crawlSchema)
}
