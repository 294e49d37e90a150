package fetch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing/iotest"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/budget"
)

// drainBody reads and discards an unwanted body so that its connection can be reused.
// It gives up on a body that is long or slow.
func drainBody(response *http.Response, abort func()) {
	const maxDrained = 64 << 10
	if response.ContentLength != 0 && response.ContentLength <= maxDrained {
		defer time.AfterFunc(100*time.Millisecond, abort).Stop()
		_, _ = io.CopyN(io.Discard, response.Body, maxDrained)
	}
}

// readBody receives a body as it was sent, stops the request's deadline, and then waits until the run's budget has room
// for the decoded body. The context's [budget.Hold] has that room until the caller releases it.
func (c *Client) readBody(
	ctx context.Context, deadline *time.Timer, response *http.Response, method string, prefix int64,
) ([]byte, error) {
	if method == http.MethodHead {
		return nil, nil
	}
	b := body{hold: budget.From(ctx), codings: response.Header.Values("Content-Encoding"), limit: c.MaxBody + 1}
	if prefix > 0 {
		b.limit, b.isPrefix = prefix, true
	} else if response.ContentLength > c.MaxBody {
		return nil, b.tooLarge()
	}
	b.announced = response.ContentLength
	b.spool = b.hold.NewSpool(min(response.ContentLength, b.limit))
	defer b.spool.Close()
	read := b.readPlain
	if len(b.codings) > 0 {
		read = b.readCoded
	}
	content, err := read(ctx, deadline, response.Body)
	if errors.As(err, new(budget.FileError)) {
		err = &crawl.StoreError{Err: err}
	}
	return content, err
}

// body is a response's body on its way into memory.
type body struct {
	hold    *budget.Hold
	spool   *budget.Spool
	codings []string
	// limit is how many decoded bytes are read. A body that reaches it is too large, unless only a prefix is wanted.
	limit    int64
	isPrefix bool
	// announced is the Content-Length, or is negative.
	announced int64
	// ending is the error that ended the receiving, which may be [io.EOF].
	ending error
}

func (b *body) tooLarge() error {
	return bodyLimitf("the body is larger than %d bytes; raise --max-body to read it", b.limit-1)
}

func (b *body) checkSize(size int64) error {
	if size >= b.limit && !b.isPrefix {
		return b.tooLarge()
	}
	return nil
}

func (b *body) readPlain(ctx context.Context, deadline *time.Timer, from io.Reader) ([]byte, error) {
	if err := b.spool.Fill(from, b.limit); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	deadline.Stop()
	if err := b.checkSize(b.spool.Size()); err != nil {
		return nil, err
	}
	if err := b.hold.TakeBody(ctx, b.spool.Size()); err != nil {
		return nil, err
	}
	return b.spool.Bytes()
}

// readCoded decodes a small body once. A large one is decoded first to learn its size, and again when there is room for it.
func (b *body) readCoded(ctx context.Context, deadline *time.Timer, from io.Reader) (content []byte, err error) {
	if err := b.receiveCoded(ctx, from); err != nil {
		return nil, err
	}
	deadline.Stop()
	// Some servers announce the decoded length, and so seem to hang up early. Like Chromium, we take only an exact match.
	seemsCut := b.announced > 0 && errors.Is(b.ending, io.ErrUnexpectedEOF)
	if seemsCut {
		b.ending = io.EOF
	}
	var size int64
	err = b.hold.Decode(ctx, b.decoderSize(), func() (err error) {
		small := bytes.NewBuffer(b.hold.NewBuffer(min(6*b.spool.Size(), budget.SmallBody-bytes.MinRead) + bytes.MinRead))
		if size, err = b.measure(small); err == nil && seemsCut && size != b.announced && size < b.limit {
			return io.ErrUnexpectedEOF
		}
		if err == nil && b.hold.TryTakeSmallBody(size) {
			content = small.Bytes()
		}
		return err
	})
	if err != nil || content != nil {
		return content, err
	}
	if err := b.hold.TakeBody(ctx, size); err != nil {
		return nil, err
	}
	content = make([]byte, size)
	return content, b.hold.Decode(ctx, b.decoderSize(), func() error {
		return b.decode(func(decoded io.Reader) error {
			_, err := io.ReadFull(decoded, content)
			return err
		})
	})
}

// receiveCoded fills the spool. Now and then it decodes what has come, so that a body which never ends is refused early.
// It leaves an error of the connection to the decoder, which may not need the bytes that are missing.
func (b *body) receiveCoded(ctx context.Context, from io.Reader) error {
	const slack = 4 << 10
	most := b.limit + b.limit/4 + slack // a coding can make a body a little longer
	for size := max(b.limit/512, slack); ; size *= 4 {
		b.ending = b.spool.Fill(from, min(size, most))
		switch {
		case errors.As(b.ending, new(budget.FileError)):
			return b.ending
		case b.ending != nil && ctx.Err() == nil, errors.Is(b.ending, io.EOF):
			return nil
		case b.spool.Size() >= most:
			b.ending = b.tooLarge()
			return nil
		}
		failure, decoded := b.ending, int64(0)
		b.ending = io.ErrUnexpectedEOF
		_ = b.hold.TryDecode(b.decoderSize(), func() (err error) { // an error is expected, since the rest is still to come
			decoded, err = b.measure(io.Discard)
			return err
		})
		if decoded >= b.limit {
			return b.checkSize(decoded)
		}
		if failure != nil {
			return failure
		}
	}
}

// measure returns the decoded size of what has been received, and writes the first budget.SmallBody bytes to start.
func (b *body) measure(start io.Writer) (size int64, err error) {
	err = b.decode(func(decoded io.Reader) (err error) {
		if size, err = io.Copy(start, io.LimitReader(decoded, budget.SmallBody)); err != nil || size < budget.SmallBody {
			return err
		}
		rest, err := io.Copy(io.Discard, decoded)
		size += rest
		return err
	})
	if err == nil {
		err = b.checkSize(size)
	}
	return size, err
}

// decode passes what has been received, decoded and cut at the limit, to use.
func (b *body) decode(use func(io.Reader) error) error {
	received, err := b.spool.Open()
	if err != nil {
		return err
	}
	decoded, release, err := decode(io.MultiReader(received, iotest.ErrReader(b.ending)), b.codings)
	defer release()
	if err != nil {
		return err
	}
	return use(io.LimitReader(decoded, b.limit))
}

// decoderSize is the most memory that measuring the body can take.
func (b *body) decoderSize() int64 { return windowSize(b.codings) + 2*budget.SmallBody }

// windowSize is the most memory that the decoders of some codings keep of their output. That of gzip is too small to count.
func windowSize(codings []string) int64 {
	all := strings.ToLower(strings.Join(codings, ","))
	return int64(strings.Count(all, "br"))*brotliWindow + int64(strings.Count(all, "zstd"))*zstdWindow
}

// stream passes the decoded body to use. The deadline is set to timeout anew before each read from the connection.
func stream(
	ctx context.Context, deadline *time.Timer, timeout time.Duration, response *http.Response, use func(io.Reader) error,
) error {
	codings := response.Header.Values("Content-Encoding")
	deadline.Stop()
	return budget.From(ctx).Stream(ctx, windowSize(codings), func() error {
		decoded, release, err := decode(notifyingReader{response.Body, func() { deadline.Reset(timeout) }}, codings)
		defer release()
		if err != nil {
			return err
		}
		return use(decoded)
	})
}

type notifyingReader struct {
	io.Reader
	onRead func()
}

func (r notifyingReader) Read(p []byte) (int, error) {
	r.onRead()
	return r.Reader.Read(p)
}
