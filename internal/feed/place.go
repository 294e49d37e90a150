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

	"github.com/dogged-crawler/dogged/internal/disk"
)

// place is where whole documents are delivered, in two steps with a commit between them.
type place interface {
	// open checks what can be checked before the crawl begins.
	open() error
	// holds says what is at name. A document is known by its digest if it is local,
	// and otherwise by the last record that it covers.
	holds(name string, through int64, digests ...digest) (holding, error)
	// stage writes a document durably. It may appear under its name at once, if it does so whole.
	stage(name string, through int64, write func(io.Writer) error) error
	// publish gives a staged document its name, unless that has been done.
	publish(name string) error
	release()
}

type holding int

const (
	nothing holding = iota
	foreign
	outdated // ours, but not the document in question
	current
)

func newPlace(b *base) place {
	switch b.spec.kind {
	case toS3:
		return &bucket{base: b}
	case toWebhook:
		return &webhook{base: b}
	}
	return &folder{base: b}
}

// deliver takes a document through a place. The caller then commits that it is delivered.
func (b *base) deliver(to place, name string, after, through int64) error {
	var next digest
	err := to.stage(name, through, func(out io.Writer) error {
		next = digest{}
		if err := b.writeWhole(io.MultiWriter(out, &next), b.Columns, b.objects(after, through)); err != nil {
			return err
		}
		return b.fence()
	})
	if err != nil {
		return err
	}
	b.Next, b.Stager, b.Place = next, b.stager, b.here()
	if err := b.intend(staged); err != nil {
		return err
	}
	return to.publish(name)
}

// folder delivers files by writing them under a hidden name and renaming them.
// So after a crash, a staged file that is gone was delivered, even if its reader
// has already removed it.
type folder struct {
	*base
	lock *disk.File
}

// hidden is a name beside path that no glob for the finished files matches.
func hidden(path, suffix string) string {
	dir, name := filepath.Split(path)
	return filepath.Join(dir, "."+name+suffix)
}

const stagedSuffix = ".dogged-part"

func stagedName(path, stager string) string { return hidden(path, stager+stagedSuffix) }

// namePattern is a regular expression for the names, without their folder, that a feed gives its files.
func namePattern(target string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(filepath.Base(target)), regexp.QuoteMeta(batchPart), `\d{6,}`)
}

// filesLike returns the paths of the files beside target whose names match a pattern.
func filesLike(target, pattern string) (paths []string, _ error) {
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
func (f *folder) lockName() string { return hidden(batchName(f.spec.target, 0), ".dogged-lock") }

func (f *folder) open() (err error) {
	if _, err := isPlainFile(f.spec.target); err != nil {
		return err
	}
	if err := disk.MakeFolder(filepath.Dir(f.lockName()), 0o777); err != nil {
		return err
	}
	f.lock, err = openLocked(f.lockName(), os.O_CREATE)
	if errors.Is(err, errBusy) && f.known && f.config.shared() { // by a worker that has lost the feed, and can publish nothing new
		if err = disk.Remove(f.lockName()); err == nil {
			f.lock, err = openLocked(f.lockName(), os.O_CREATE)
		}
	}
	if err != nil || !f.config.shared() {
		return err
	}
	return f.tidy()
}

// tidy removes what earlier writers staged and never committed. The fence shows that no later one has staged anything.
func (f *folder) tidy() error {
	left, err := filesLike(f.spec.target, `\.`+namePattern(f.spec.target)+`\.\w+`+regexp.QuoteMeta(stagedSuffix))
	if err == nil && len(left) > 0 {
		err = f.fence()
	}
	for _, path := range left {
		if committed := f.Intent == staged && f.spec.batched() && strings.HasSuffix(path, f.Stager+stagedSuffix); err == nil && !committed {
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

// holds takes the first digest for the current document's, and any others for outdated ones.
func (*folder) holds(name string, _ int64, digests ...digest) (holding, error) {
	if exists, err := isPlainFile(name); !exists || err != nil {
		return nothing, err
	}
	got, err := digestOfFile(name)
	switch i := slices.Index(digests, got); {
	case got.Length == 0: // it has nothing to lose
		return nothing, err
	case i == 0:
		return current, err
	case i > 0:
		return outdated, err
	}
	return foreign, err
}

func (f *folder) stage(name string, _ int64, write func(io.Writer) error) error {
	if err := disk.MakeFolder(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	part := stagedName(name, f.stager)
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
	part := stagedName(name, f.Stager)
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
