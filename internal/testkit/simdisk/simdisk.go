// Package simdisk simulates disk failures and power loss, both for SQLite and for the files that dogged writes itself. Every
// change is made to the real files, so locks and readers work as usual. It is also recorded, so that a test can rebuild the
// files that a power loss at any moment would have left.
package simdisk

import (
	"bytes"
	"io/fs"
	"sync"
	"syscall"

	"github.com/ncruces/go-sqlite3/vfs"

	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

// Fault is a way for the disk to fail.
type Fault int

// The faults.
const (
	Healthy    Fault = iota
	Full             // accepts half of one write, and then fails every write and mkdir
	ShortWrite       // accepts half of one write, and then recovers
	FailedSync       // fails one sync; its writes never become durable, though reads still see them
	Dead             // fails every operation, which leaves the files as a killed process would
)

// Disk records the changes made under a root folder, which must be empty at the start.
type Disk struct {
	root       string
	removeHook func()

	mu        sync.Mutex
	log       []entry
	fault     Fault
	faultAt   int
	triggered bool
}

type entry struct {
	disk.Op
	failed bool // a sync that lost its writes
}

// Install routes the whole process's disk operations through a new Disk, until Close is called.
func Install(root string) *Disk {
	d := &Disk{root: root}
	vfs.Register(d.VFS(), sqliteVFS{vfs.Find("os").(vfs.VFSFilename), d})
	d.removeHook = disk.SetHook(d)
	return d
}

// Close uninstalls the disk. [Disk.Image] still works afterwards.
func (d *Disk) Close() {
	d.removeHook()
	vfs.Unregister(d.VFS())
}

// VFS returns the name under which the disk is registered with SQLite.
func (*Disk) VFS() string { return "simdisk" }

// Len is the number of changes so far.
func (d *Disk) Len() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.log)
}

// Op returns change number k, counted from 0.
func (d *Disk) Op(k int) disk.Op { return d.log[k].Op }

// Break injects fault at the first operation that it applies to, from change k on. It replaces any earlier fault.
func (d *Disk) Break(fault Fault, k int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fault, d.faultAt, d.triggered = fault, k, false
}

// Do applies a change and records it, unless a fault prevents that. A sync is recorded but not passed to the real disk.
func (d *Disk) Do(op disk.Op, apply func(disk.Op) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	isSync := op.Kind == disk.Sync || op.Kind == disk.SyncDir
	var failure error
	if len(d.log) >= d.faultAt {
		switch {
		case d.fault == Dead:
			d.triggered = true
			return pathError(op, syscall.EIO)
		case d.fault == Full && d.triggered && (op.Kind == disk.Write || op.Kind == disk.Mkdir):
			return pathError(op, syscall.ENOSPC)
		case d.triggered:
		case d.fault == FailedSync && isSync:
			d.triggered = true
			d.log = append(d.log, entry{op, true})
			return pathError(op, syscall.EIO)
		case (d.fault == Full || d.fault == ShortWrite) && op.Kind == disk.Write && len(op.Data) > 0:
			d.triggered, op.Data, failure = true, op.Data[:len(op.Data)/2], pathError(op, syscall.ENOSPC)
		}
	}
	if !isSync {
		if err := apply(op); err != nil {
			return err
		}
	}
	op.Data = bytes.Clone(op.Data)
	d.log = append(d.log, entry{Op: op})
	return failure
}

func pathError(op disk.Op, err error) error {
	return &fs.PathError{Op: "write", Path: op.Path, Err: err}
}
