package feed

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
)

// bucket delivers objects to S3, each marked with the feed's token.
type bucket struct{ *base }

func (*bucket) open() error          { return nil }
func (*bucket) release()             {}
func (*bucket) publish(string) error { return nil }

func (b *bucket) mark(through int64) string { return fmt.Sprint(b.Token, "-", through) }

func (b *bucket) holds(name string, through int64, _ ...digest) (holding, error) {
	mark, exists, err := b.config.S3.Mark(context.Background(), name)
	switch {
	case !exists:
		return nothing, down(err)
	case mark == b.mark(through):
		return current, nil
	case strings.HasPrefix(mark, b.Token):
		return outdated, nil
	}
	return foreign, nil
}

func (b *bucket) stage(name string, through int64, write func(io.Writer) error) error {
	return b.spool(write, func(body *io.SectionReader) error {
		return down(b.config.S3.Put(context.Background(), name, body, body.Size(), b.contentType(), b.mark(through)))
	})
}

// spool gives send a document of known length that can be read twice. It is kept
// in the store's folder if it has one, since the system's temporary one may be in memory.
func (b *base) spool(write func(io.Writer) error, send func(*io.SectionReader) error) error {
	file, err := os.CreateTemp(b.config.Home, ".spool-")
	if err != nil {
		return err
	}
	if os.Remove(file.Name()) != nil { // where an open file can lose its name, no crash leaves it behind
		defer os.Remove(file.Name())
	}
	defer file.Close()
	var size digest
	out := bufio.NewWriter(io.MultiWriter(file, &size))
	if err := write(out); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return send(io.NewSectionReader(file, 0, size.Length))
}
