package feed

import (
	"context"
	"fmt"
	"io"
	"strings"
)

// bucket delivers objects to S3, each marked with the feed's token.
type bucket struct{ *base }

func (*bucket) open() error          { return nil }
func (*bucket) release()             {}
func (*bucket) publish(string) error { return nil }

// mark returns the metadata that identifies an object: the feed's token, and the last record that the object covers.
func (b *bucket) mark(through int64) string { return fmt.Sprint(b.Token, "-", through) }

func (b *bucket) inspect(name string, through int64, _ ...digest) (documentState, error) {
	atLeast := stoppedCallTimeout
	if b.spec.batched() {
		atLeast = 0
	}
	ctx, done := b.config.untilStopped(atLeast)
	defer done()
	mark, exists, err := b.config.S3.Mark(ctx, name)
	switch {
	case !exists:
		return documentAbsent, transient(err)
	case mark == b.mark(through):
		return documentCurrent, nil
	case strings.HasPrefix(mark, b.Token):
		return documentOutdated, nil
	}
	return documentForeign, nil
}

func (b *bucket) stage(name string, through int64, write func(io.Writer) error) error {
	ctx, done := b.config.untilStopped(0)
	defer done()
	if !b.spec.batched() { // a single object is put only when the run ends, so a stop must not cut it short
		ctx = context.WithoutCancel(ctx)
	}
	return b.spool(write, func(body *io.SectionReader) error {
		return transient(b.config.S3.Put(ctx, name, body, body.Size(), b.contentType(), b.mark(through)))
	})
}
