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
	mark, exists, err := b.config.S3.Mark(context.Background(), name)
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
	return b.spool(write, func(body *io.SectionReader) error {
		return transient(b.config.S3.Put(context.Background(), name, body, body.Size(), b.contentType(), b.mark(through)))
	})
}
