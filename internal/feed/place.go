package feed

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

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
		return b.writeWhole(io.MultiWriter(out, &next), b.Columns, b.objects(after, through))
	})
	if err != nil {
		return err
	}
	b.Next = next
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

func stagedName(path string) string { return hidden(path, ".dogged-part") }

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
	return err
}

func (f *folder) release() {
	if f.lock != nil {
		_ = disk.Remove(f.lockName()) // one that stays does no harm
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

func (*folder) stage(name string, _ int64, write func(io.Writer) error) error {
	if err := disk.MakeFolder(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := disk.Open(stagedName(name), os.O_CREATE)
	if err != nil {
		return err
	}
	if old, err := os.Stat(name); err == nil {
		_ = os.Chmod(stagedName(name), old.Mode()) // not every file system has permissions
	}
	if err = file.Truncate(0); err == nil {
		err = write(file)
	}
	if err == nil {
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		return errors.Join(err, disk.Remove(stagedName(name))) // on a full disk, this gives the room back
	}
	return disk.SyncFolder(filepath.Dir(name))
}

func (*folder) publish(name string) error {
	if exists, err := isPlainFile(stagedName(name)); err != nil {
		return err
	} else if exists {
		return disk.Rename(stagedName(name), name)
	}
	// A run that died may have renamed it without making that durable.
	if err := disk.SyncFolder(filepath.Dir(name)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
