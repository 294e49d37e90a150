package feed

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

// folder delivers a file by writing it under a hidden name and then renaming it. So after a crash, a staged file that is
// gone must have been delivered, even if the reader has already removed the finished file.
type folder struct {
	*base
	spec Spec // whose target the hidden files are named for
	lock *disk.File
}

// hiddenName returns a name in the same folder as path that no glob for the finished files matches.
func hiddenName(path, suffix string) string {
	dir, name := filepath.Split(path)
	return filepath.Join(dir, "."+name+suffix)
}

const stagedSuffix = ".dogged-part"

func stagedName(path, stagingID string) string { return hiddenName(path, stagingID+stagedSuffix) }

// namePattern returns a regular expression for the base names of the files that the feed writes.
func (s Spec) namePattern() string {
	number := fmt.Sprintf(`\d{%d,}`, s.numberWidth())
	return strings.ReplaceAll(regexp.QuoteMeta(filepath.Base(s.target)), regexp.QuoteMeta(batchPlaceholder), number)
}

// matchingFiles returns the paths of the files in target's folder whose names match pattern.
func matchingFiles(target, pattern string) (paths []string, _ error) {
	matches := regexp.MustCompile("^" + pattern + "$").MatchString
	entries, err := os.ReadDir(filepath.Dir(target))
	for _, entry := range entries {
		if matches(entry.Name()) {
			paths = append(paths, filepath.Join(filepath.Dir(target), entry.Name()))
		}
	}
	return paths, err
}

// lockName returns the path of the feed's lock file. The feed's own files cannot carry the lock, since they are replaced
// or removed.
func (f *folder) lockName() string { return hiddenName(f.spec.batchName(0), ".dogged-lock") }

func (f *folder) open() (err error) {
	if _, err := isPlainFile(f.spec.target); err != nil {
		return err
	}
	if err := disk.MakeFolder(filepath.Dir(f.lockName()), 0o777); err != nil {
		return err
	}
	f.lock, err = openLocked(f.lockName(), os.O_CREATE)
	if errors.Is(err, errLocked) && f.hasProgress && f.config.inFleet() {
		// The worker that holds the lock has lost the feed and can publish nothing new, so replace the lock file.
		if err = disk.Remove(f.lockName()); err == nil {
			f.lock, err = openLocked(f.lockName(), os.O_CREATE)
		}
	}
	if err != nil || !f.config.inFleet() {
		return err
	}
	return f.removeUncommitted()
}

// removeUncommitted deletes the files that earlier writers staged but never committed. It calls fence after listing the
// files, which proves that none of them belongs to a later writer.
func (f *folder) removeUncommitted() error {
	leftovers, err := matchingFiles(f.spec.target, `\.`+f.spec.namePattern()+`\.\w+`+regexp.QuoteMeta(stagedSuffix))
	if err == nil && len(leftovers) > 0 {
		err = f.fence()
	}
	for _, path := range leftovers {
		committed := f.Intent == staged && f.spec.batched() && strings.HasSuffix(path, f.StagingID+stagedSuffix)
		if err == nil && !committed {
			err = disk.Remove(path)
		}
	}
	return err
}

func (f *folder) release() {
	if f.lock != nil {
		if f.lock.StillNamed() {
			_ = disk.Remove(f.lockName()) // a leftover lock file is harmless
		}
		_ = f.lock.Close()
	}
}

// inspect takes the first digest to be the current document's, and any others to be those of outdated documents.
func (*folder) inspect(name string, _ int64, digests ...digest) (documentState, error) {
	if exists, err := isPlainFile(name); !exists || err != nil {
		return documentAbsent, err
	}
	got, err := digestOfFile(name)
	switch i := slices.Index(digests, got); {
	case got.Length == 0: // an empty file can be replaced without losing anything
		return documentAbsent, err
	case i == 0:
		return documentCurrent, err
	case i > 0:
		return documentOutdated, err
	}
	return documentForeign, err
}

func (f *folder) stage(name string, _ int64, write func(io.Writer) error) error {
	if err := disk.MakeFolder(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	part := stagedName(name, f.ownStagingID)
	file, err := disk.Open(part, os.O_CREATE)
	if err != nil {
		return err
	}
	if old, err := os.Stat(name); err == nil {
		_ = os.Chmod(part, old.Mode()) // not every file system has permissions
	}
	if err = file.Truncate(0); err == nil {
		err = write(file)
	}
	if err == nil {
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		return errors.Join(err, disk.Remove(part)) // on a full disk, this frees the space
	}
	return disk.SyncFolder(filepath.Dir(name))
}

func (f *folder) publish(name string) error {
	part := stagedName(name, f.StagingID)
	if exists, err := isPlainFile(part); err != nil {
		return err
	} else if exists {
		if err := disk.Rename(part, name); !errors.Is(err, os.ErrNotExist) { // the worker that staged it may just have renamed it
			return err
		}
	}
	// A run that died may have renamed the file without making the new name durable.
	if err := disk.SyncFolder(filepath.Dir(name)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
