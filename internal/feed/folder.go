package feed

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

// folder delivers files by writing them under a hidden name and renaming them.
// So after a crash, a staged file that is gone was delivered, even if its reader
// has already removed it.
type folder struct {
	*base
	lock *disk.File
}

// hiddenName is a name beside path that no glob for the finished files matches.
func hiddenName(path, suffix string) string {
	dir, name := filepath.Split(path)
	return filepath.Join(dir, "."+name+suffix)
}

const stagedSuffix = ".dogged-part"

func stagedName(path, stagingID string) string { return hiddenName(path, stagingID+stagedSuffix) }

// namePattern is a regular expression for the names, without their folder, that a feed gives its files.
func namePattern(target string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(filepath.Base(target)), regexp.QuoteMeta(batchPlaceholder), `\d{6,}`)
}

// matchingFiles returns the paths of the files beside target whose names match a pattern.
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

// lockName is that of a file whose lock stands for the feed's, as the feed's own files come and go.
func (f *folder) lockName() string { return hiddenName(batchName(f.spec.target, 0), ".dogged-lock") }

func (f *folder) open() (err error) {
	if _, err := isPlainFile(f.spec.target); err != nil {
		return err
	}
	if err := disk.MakeFolder(filepath.Dir(f.lockName()), 0o777); err != nil {
		return err
	}
	f.lock, err = openLocked(f.lockName(), os.O_CREATE)
	if errors.Is(err, errLocked) && f.hasProgress && f.config.inFleet() {
		// Its holder has lost the feed, and can publish nothing new.
		if err = disk.Remove(f.lockName()); err == nil {
			f.lock, err = openLocked(f.lockName(), os.O_CREATE)
		}
	}
	if err != nil || !f.config.inFleet() {
		return err
	}
	return f.removeUncommitted()
}

// removeUncommitted removes what earlier writers staged and never committed. The fence shows that no later one has staged anything.
func (f *folder) removeUncommitted() error {
	leftovers, err := matchingFiles(f.spec.target, `\.`+namePattern(f.spec.target)+`\.\w+`+regexp.QuoteMeta(stagedSuffix))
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
			_ = disk.Remove(f.lockName()) // one that stays does no harm
		}
		_ = f.lock.Close()
	}
}

// inspect takes the first digest for the current document's, and any others for outdated ones.
func (*folder) inspect(name string, _ int64, digests ...digest) (documentState, error) {
	if exists, err := isPlainFile(name); !exists || err != nil {
		return documentAbsent, err
	}
	got, err := digestOfFile(name)
	switch i := slices.Index(digests, got); {
	case got.Length == 0: // it has nothing to lose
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
		return errors.Join(err, disk.Remove(part)) // on a full disk, this gives the room back
	}
	return disk.SyncFolder(filepath.Dir(name))
}

func (f *folder) publish(name string) error {
	part := stagedName(name, f.StagingID)
	if exists, err := isPlainFile(part); err != nil {
		return err
	} else if exists {
		if err := disk.Rename(part, name); !errors.Is(err, os.ErrNotExist) { // unless its stager woke just now
			return err
		}
	}
	// A run that died may have renamed it without making that durable.
	if err := disk.SyncFolder(filepath.Dir(name)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
