package feed

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

// batches delivers numbered documents. The records of each are fixed in the
// store before it is written, so writing it again gives the same document.
type batches struct {
	*base
	place place
	// filling is the batch after the fixed one, as far as the log has been read.
	filling struct {
		through     int64
		items, size int
		since       time.Time
	}
}

func batchName(target string, n int64) string {
	return strings.ReplaceAll(target, batchPart, fmt.Sprintf("%06d", n))
}

func (b *batches) next() string { return batchName(b.spec.target, b.Batch+1) }

func (b *batches) open() error {
	if b.reshaped && !b.config.Overwrite {
		return errors.New("it was begun with other options; keep those, or pass --overwrite to deliver every item again from batch 1")
	}
	if err := b.place.open(); err != nil {
		return err
	}
	if b.spec.kind == toFile {
		b.findMoved()
		if b.config.Overwrite && b.Batch == 0 && b.Intent != staged {
			if err := b.clear(); err != nil {
				return err
			}
		}
		if b.Intent != staged {
			if _, err := b.vacant(); err != nil {
				return err
			}
		}
	}
	limits := fmt.Sprint(b.spec.limits.items, "/", b.spec.limits.size)
	if b.spec.kind == toWebhook && b.Error != "" && b.Through > b.Cursor && b.Limits != limits {
		b.Batch, b.Through = b.Batch+1, 0 // the batch that it refused is cut anew, under another key
	}
	b.Limits = limits
	return b.save()
}

// clear removes the batches of an earlier feed. There may have been more of
// them than there will be now, and a reader would take the rest for ours.
func (b *batches) clear() error {
	paths, err := filesLike(b.spec.target, namePattern(b.spec.target))
	for _, path := range paths {
		if err == nil {
			err = disk.Remove(path)
		}
	}
	return cmp.Or(err, disk.SyncFolder(filepath.Dir(b.spec.target)))
}

// checkEndpoint makes sure that a bucket under a new address is the one that has the batches so far.
func (b *batches) checkEndpoint() error {
	if b.spec.kind != toS3 || b.Endpoint == b.config.S3.Endpoint() {
		return nil
	}
	if b.Batch > 0 {
		switch holds, err := b.place.holds(batchName(b.spec.target, b.Batch), 0); {
		case err != nil:
			return err
		case holds == outdated || holds == current:
		case b.config.Overwrite:
			b.reset()
		default:
			return fmt.Errorf("its batches so far went to %s; go back to that endpoint, or pass --overwrite to deliver every item here", b.Endpoint)
		}
	}
	b.Endpoint = b.config.S3.Endpoint()
	return b.save()
}

// findMoved continues a feed whose last batch is here, under the name it would have.
func (b *batches) findMoved() {
	for _, other := range b.others {
		if !b.known && other.Batch > 0 && path.Base(other.Name) == path.Base(b.Name) {
			if got, err := digestOfFile(batchName(b.spec.target, other.Batch)); err == nil && got == other.Content {
				b.adopt(other)
				b.known = true
			}
		}
	}
}

// vacant reports whether the next batch is still to be written, or fails if its name is taken.
func (b *batches) vacant() (bool, error) {
	holds, err := b.place.holds(b.next(), b.Through, b.Next)
	if err == nil && holds == foreign && !b.config.Overwrite {
		err = b.foreign(b.next())
	}
	return holds != current, err
}

func (b *batches) advance(last int64, final bool) error {
	if err := b.checkEndpoint(); err != nil {
		return err
	}
	for {
		if b.Through <= b.Cursor {
			if full, err := b.fill(last, final); err != nil || !full {
				return err
			}
		}
		if b.spec.kind != toFile && b.config.hurried() {
			return errors.New("the run was stopped before it had caught up")
		}
		if err := b.send(); err != nil {
			return err
		}
	}
}

// fill reads on, and fixes the next batch if it is full or due.
func (b *batches) fill(last int64, final bool) (fixed bool, err error) {
	f, limits := &b.filling, b.spec.limits
	f.through = max(f.through, b.Cursor)
	var full bool
	var object []byte
	err = b.records(f.through, last, func(r *crawl.Record) (bool, error) {
		if limits.size > 0 {
			object = b.object(object[:0], r)
			full = f.items > 0 && f.size+len(object)+1 > limits.size
			if full {
				return false, nil
			}
		}
		if f.items == 0 {
			f.since = r.ObservedAt
		}
		f.through, f.items, f.size = r.Seq, f.items+1, f.size+len(object)+1
		full = f.items == limits.items
		return !full, nil
	})
	if err != nil {
		return false, err
	}
	if !full {
		f.through = max(f.through, last)
		if f.items == 0 && f.through > b.Cursor { // none of these was for this feed
			b.Cursor = f.through
			return false, b.save()
		}
		if f.items == 0 || !final && (limits.age == 0 || time.Since(f.since) < limits.age) {
			return false, nil
		}
	}
	if b.Columns, err = b.widen(b.Columns, b.objects(b.Cursor, f.through)); err != nil {
		return false, err
	}
	b.Through, f.items, f.size = f.through, 0, 0
	return true, b.save()
}

func (b *batches) send() error {
	// A batch that is staged and has lost its hidden name was delivered, so whatever has its name now is not our concern.
	waiting, _ := isPlainFile(stagedName(b.next(), b.Stager))
	if !waiting && b.Place != b.here() { // unless that was on another machine, where it may be stuck
		b.Intent = ""
	}
	vacant, err := false, error(nil)
	if b.Intent != staged || waiting {
		vacant, err = b.vacant()
	}
	switch {
	case err != nil:
	case b.Intent == staged:
		err = b.place.publish(b.next())
	case vacant:
		err = b.deliver(b.place, b.next(), b.Cursor, b.Through)
	}
	if err != nil {
		return err
	}
	b.Batch, b.Cursor, b.Content, b.Next = b.Batch+1, b.Through, b.Next, digest{}
	return b.intend("")
}

func (b *batches) release() { b.place.release() }
