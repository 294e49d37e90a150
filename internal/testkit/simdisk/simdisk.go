// Package simdisk is a disk for tests, behind both SQLite and the files that
// dogged writes itself. Changes reach the real files, so locks and readers work,
// and are recorded, so that what a power loss would have left can be rebuilt for any moment.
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
	Full             // takes half of one write, and then nothing more
	ShortWrite       // takes half of one write
	FailedSync       // fails one sync, and loses what that was for while the cache still shows it
	Dead             // refuses everything, which leaves what a kill would
)

// Disk records the changes below a folder that was empty.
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

// Install puts a new disk behind the whole process, until Close.
func Install(root string) *Disk {
	d := &Disk{root: root}
	vfs.Register(d.VFS(), sqliteVFS{vfs.Find("os").(vfs.VFSFilename), d})
	d.removeHook = disk.SetHook(d)
	return d
}

// Close takes the disk away. Its images can still be made.
func (d *Disk) Close() {
	d.removeHook()
	vfs.Unregister(d.VFS())
}

// VFS is the name that SQLite knows the disk by.
func (*Disk) VFS() string { return "simdisk" }

// Len is the number of changes so far.
func (d *Disk) Len() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.log)
}

// Op returns a change by its number.
func (d *Disk) Op(k int) disk.Op { return d.log[k].Op }

// Break makes the disk fail at its first chance from change k on, and ends any earlier fault.
func (d *Disk) Break(fault Fault, k int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fault, d.faultAt, d.triggered = fault, k, false
}

// Do makes a change and records it. Syncs are only recorded.
func (d *Disk) Do(op disk.Op, apply func(disk.Op) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	isSync := op.Kind == disk.Sync || op.Kind == disk.SyncNames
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
