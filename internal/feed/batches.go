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

// batchSink delivers records as numbered documents. It commits the range of records in a batch before it writes the batch,
// so writing the batch again after a crash gives the same document.
type batchSink struct {
	*base
	destination destination
	// pending describes the batch that is being filled, as far as the log has been read. It is not committed.
	pending struct {
		through     int64
		items, size int
		since       time.Time
	}
	// typedThrough is the last record that Columns is known to cover, in a format whose columns have types.
	typedThrough int64
}

func (s Spec) numberWidth() int { return cmp.Or(s.batchDigits, 6) }

func (s Spec) batchName(n int64) string {
	return strings.ReplaceAll(s.target, batchPlaceholder, fmt.Sprintf("%0*d", s.numberWidth(), n))
}

func (b *batchSink) nextName() string { return b.spec.batchName(b.Batch + 1) }

func (b *batchSink) open() error {
	if b.optionsChanged && !b.config.Overwrite {
		return errors.New("it was begun with other options; keep those, or pass --overwrite to deliver every item again from batch 1")
	}
	if err := b.destination.open(); err != nil {
		return err
	}
	if b.spec.kind == toFile {
		b.adoptMoved()
		// A [Rendered] feed keeps the old batches, as Scrapy does.
		if b.config.Overwrite && b.Batch == 0 && b.Intent != staged && b.Layout == nil {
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
		b.Batch, b.Through = b.Batch+1, 0 // cut the rejected batch again by the new limits, under a new idempotency key
	}
	b.Limits = limits
	return b.save()
}

// removeOldBatches deletes the batch files of an earlier feed with this name. That feed may have had more batches than
// this one will, and a reader would take the extra files for ours.
func (b *batchSink) removeOldBatches() error {
	paths, err := matchingFiles(b.spec.target, b.spec.namePattern())
	for _, path := range paths {
		if err == nil {
			err = disk.Remove(path)
		}
	}
	return cmp.Or(err, disk.SyncFolder(filepath.Dir(b.spec.target)))
}

// checkEndpoint handles a change of S3 endpoint. The feed continues if its last batch is at the new endpoint too. If not,
// it fails, or with Overwrite starts again from the first record.
func (b *batchSink) checkEndpoint() error {
	if b.spec.kind != toS3 || b.Endpoint == b.config.S3.Endpoint() {
		return nil
	}
	if b.Batch > 0 {
		switch state, err := b.destination.inspect(b.spec.batchName(b.Batch), 0); {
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

// adoptMoved detects that the user moved a folder of batches. If another feed has the same file name, and its last batch
// is in this feed's folder, this feed takes over its progress.
func (b *batchSink) adoptMoved() {
	for _, other := range b.movedCandidates {
		if !b.hasProgress && other.Batch > 0 && path.Base(other.Name) == path.Base(b.Name) {
			if got, err := digestOfFile(b.spec.batchName(other.Batch)); err == nil && got == other.Content {
				b.adopt(other)
				b.hasProgress = true
			}
		}
	}
}

// needsWriting reports whether the next batch has yet to be delivered. It fails if someone else's file or object has the
// batch's name, unless Overwrite is set.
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
			return errStopped
		}
		if err := b.send(); err != nil {
			return err
		}
	}
}

// cutBatch reads the records up to last into the pending batch. If the batch is then full or old enough, or final is set,
// it commits the batch's range and returns true.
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
		if p.items == 0 && p.through > b.Cursor { // none of the records read belongs in this feed
			b.Cursor = p.through
			return false, b.save()
		}
		if p.items == 0 || !final && (limits.age == 0 || time.Since(p.since) < limits.age) {
			return false, nil
		}
	}
	if err := b.chooseColumns(p.through, last); err != nil {
		return false, err
	}
	b.Through, p.items, p.size = p.through, 0, 0
	return true, b.save()
}

// chooseColumns extends the columns to cover the batch that ends with the record through.
//
// If the columns have types, a reader wants the same ones in every batch. So they are chosen by all the records up to last,
// including those of later batches, and a column that was delivered before it had a value keeps the type that it was given.
func (b *batchSink) chooseColumns(through, last int64) (err error) {
	fileFormat := b.fileFormat()
	if b.Layout != nil {
		b.Columns = nil // each batch has those of its own first record
	}
	if fileFormat.ColumnType == nil {
		b.Columns, err = b.extendColumns(b.Columns, b.objects(b.Cursor, through))
		return err
	}
	before := b.Columns
	if b.Batch > 0 {
		before = before.WithEmptyAsText()
	}
	after, err := b.extendColumns(before, b.objects(max(b.Cursor, b.typedThrough), last))
	if err != nil {
		return err
	}
	for i, column := range after {
		if b.Batch > 0 && (i >= len(before) || fileFormat.ColumnType(before[i]) != fileFormat.ColumnType(column)) {
			b.config.Log.Warn("a column is new or has a wider type; read the batches with the schema of the last one",
				"feed", b.spec.String(), "column", column.Name, "batch", b.Batch+1)
			break
		}
	}
	b.Columns, b.typedThrough = after, last
	return nil
}

// send delivers the batch that has been cut, or finishes a delivery that a crash interrupted, and commits the cursor.
func (b *batchSink) send() error {
	// If the batch was staged and its staged file is gone, the batch was delivered. Whatever has the batch's name now is
	// the reader's business, and is not inspected.
	stillStaged, _ := isPlainFile(stagedName(b.nextName(), b.StagingID))
	if !stillStaged && b.WriterLocation != b.currentLocation() { // it was staged on another machine and may be stuck there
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
