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

// batchSink delivers numbered documents. The records of each are fixed in the
// store before it is written, so writing it again gives the same document.
type batchSink struct {
	*base
	destination destination
	// pending is the batch after the fixed one, as far as the log has been read.
	pending struct {
		through     int64
		items, size int
		since       time.Time
	}
}

func batchName(target string, n int64) string {
	return strings.ReplaceAll(target, batchPlaceholder, fmt.Sprintf("%06d", n))
}

func (b *batchSink) nextName() string { return batchName(b.spec.target, b.Batch+1) }

func (b *batchSink) open() error {
	if b.optionsChanged && !b.config.Overwrite {
		return errors.New("it was begun with other options; keep those, or pass --overwrite to deliver every item again from batch 1")
	}
	if err := b.destination.open(); err != nil {
		return err
	}
	if b.spec.kind == toFile {
		b.adoptMoved()
		if b.config.Overwrite && b.Batch == 0 && b.Intent != staged {
			if err := b.removeOldBatches(); err != nil {
				return err
			}
		}
		if b.Intent != staged {
			if _, err := b.needsWriting(); err != nil {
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

// removeOldBatches removes the batches of an earlier feed. There may have been more of
// them than there will be now, and a reader would take the rest for ours.
func (b *batchSink) removeOldBatches() error {
	paths, err := matchingFiles(b.spec.target, namePattern(b.spec.target))
	for _, path := range paths {
		if err == nil {
			err = disk.Remove(path)
		}
	}
	return cmp.Or(err, disk.SyncFolder(filepath.Dir(b.spec.target)))
}

// checkEndpoint makes sure that a bucket under a new address is the one that has the batches so far.
func (b *batchSink) checkEndpoint() error {
	if b.spec.kind != toS3 || b.Endpoint == b.config.S3.Endpoint() {
		return nil
	}
	if b.Batch > 0 {
		switch state, err := b.destination.inspect(batchName(b.spec.target, b.Batch), 0); {
		case err != nil:
			return err
		case state == documentOutdated || state == documentCurrent:
		case b.config.Overwrite:
			b.reset()
		default:
			return fmt.Errorf("its batches so far went to %s; go back to that endpoint, or pass --overwrite to deliver every item here", b.Endpoint)
		}
	}
	b.Endpoint = b.config.S3.Endpoint()
	return b.save()
}

// adoptMoved continues a feed whose last batch is here, under the name it would have.
func (b *batchSink) adoptMoved() {
	for _, other := range b.movedCandidates {
		if !b.hasProgress && other.Batch > 0 && path.Base(other.Name) == path.Base(b.Name) {
			if got, err := digestOfFile(batchName(b.spec.target, other.Batch)); err == nil && got == other.Content {
				b.adopt(other)
				b.hasProgress = true
			}
		}
	}
}

// needsWriting reports whether the next batch is still to be written, or fails if its name is taken.
func (b *batchSink) needsWriting() (bool, error) {
	state, err := b.destination.inspect(b.nextName(), b.Through, b.StagedDigest)
	if err == nil && state == documentForeign && !b.config.Overwrite {
		err = b.foreignError(b.nextName())
	}
	return state != documentCurrent, err
}

func (b *batchSink) advance(last int64, final bool) error {
	if err := b.checkEndpoint(); err != nil {
		return err
	}
	for {
		if b.Through <= b.Cursor {
			if full, err := b.cutBatch(last, final); err != nil || !full {
				return err
			}
		}
		if b.spec.kind != toFile && b.config.skippingBacklog() {
			return errors.New("the run was stopped before it had caught up")
		}
		if err := b.send(); err != nil {
			return err
		}
	}
}

// cutBatch reads on, and fixes the next batch if it is full or due.
func (b *batchSink) cutBatch(last int64, final bool) (cut bool, err error) {
	p, limits := &b.pending, b.spec.limits
	p.through = max(p.through, b.Cursor)
	var full bool
	var object []byte
	err = b.records(p.through, last, func(r *crawl.Record) (bool, error) {
		if limits.size > 0 {
			object = b.appendObject(object[:0], r)
			full = p.items > 0 && p.size+len(object)+1 > limits.size
			if full {
				return false, nil
			}
		}
		if p.items == 0 {
			p.since = r.ObservedAt
		}
		p.through, p.items, p.size = r.Seq, p.items+1, p.size+len(object)+1
		full = p.items == limits.items
		return !full, nil
	})
	if err != nil {
		return false, err
	}
	if !full {
		p.through = max(p.through, last)
		if p.items == 0 && p.through > b.Cursor { // none of these was for this feed
			b.Cursor = p.through
			return false, b.save()
		}
		if p.items == 0 || !final && (limits.age == 0 || time.Since(p.since) < limits.age) {
			return false, nil
		}
	}
	if b.Columns, err = b.extendColumns(b.Columns, b.objects(b.Cursor, p.through)); err != nil {
		return false, err
	}
	b.Through, p.items, p.size = p.through, 0, 0
	return true, b.save()
}

func (b *batchSink) send() error {
	// A batch that is staged and has lost its hidden name was delivered, so whatever has its name now is not our concern.
	stillStaged, _ := isPlainFile(stagedName(b.nextName(), b.StagingID))
	if !stillStaged && b.WriterLocation != b.currentLocation() { // unless that was on another machine, where it may be stuck
		b.Intent = ""
	}
	needed, err := false, error(nil)
	if b.Intent != staged || stillStaged {
		needed, err = b.needsWriting()
	}
	switch {
	case err != nil:
	case b.Intent == staged:
		err = b.destination.publish(b.nextName())
	case needed:
		err = b.deliver(b.destination, b.nextName(), b.Cursor, b.Through)
	}
	if err != nil {
		return err
	}
	b.Batch, b.Cursor, b.Content, b.StagedDigest = b.Batch+1, b.Through, b.StagedDigest, digest{}
	return b.setIntent("")
}

func (b *batchSink) release() { b.destination.release() }
