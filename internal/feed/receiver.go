package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Receiver is a user's own destination. It keeps its cursor with its items. The root package's Sink documents that.
type Receiver interface {
	Cursor(context.Context) (string, error)
	Write(ctx context.Context, records []crawl.Record, after, cursor string) error
}

// ToReceiver returns the feed for a receiver.
func ToReceiver(name string, r Receiver) Spec {
	return Spec{target: "sink://" + name, kind: toReceiver, receiver: r}
}

// receiverSink delivers to a [Receiver]. Its own progress only tells status and prune how far the receiver has come.
type receiverSink struct {
	*base
	// given is the receiver's cursor: the feed's token and a position in the log. It is valid only if isKnown.
	given   string
	isKnown bool
}

// open stores the token before any cursor has it. The token keeps a new crawl of the same name from resuming at the old
// crawl's position.
func (s *receiverSink) open() error { return s.save() }

func (*receiverSink) release() {}

func (s *receiverSink) readCursor(ctx context.Context) (err error) {
	if s.given, err = callReceiver(ctx, func() (string, error) { return s.spec.receiver.Cursor(ctx) }); err != nil {
		return transient(err)
	}
	token, number, _ := strings.Cut(s.given, "-")
	position, _ := strconv.ParseInt(number, 10, 64)
	switch isForeign := token != s.Token || position > max(s.Cursor, s.Through); {
	case s.given == "" || isForeign && s.config.Overwrite:
		position = 0
	case isForeign:
		return errors.New("its cursor is that of another crawl, or of a later copy of this one; clear it, or pass --overwrite to be given every item")
	}
	s.Cursor, s.isKnown = position, true
	return s.save()
}

func (s *receiverSink) advance(last int64, _ bool) error {
	const maxRecords, maxBytes = 500, 4 << 20
	ctx, done := s.config.untilStopped(0)
	defer done()
	if !s.isKnown {
		if err := s.readCursor(ctx); err != nil {
			return err
		}
	}
	for s.Cursor < last {
		if s.config.skippingBacklog() {
			return errors.New("the run was stopped before it had every item")
		}
		var batch []crawl.Record
		through, size := last, 0
		err := s.records(s.Cursor, last, func(r *crawl.Record) (bool, error) {
			batch, size = append(batch, *r), size+len(r.Fields)
			if len(batch) == maxRecords || size >= maxBytes {
				through = r.Seq
			}
			return through == last, nil
		})
		// Through is saved before the write, so a cursor beyond it can only have come from a later copy of the store.
		s.Through = max(s.Through, through)
		if err = cmp.Or(err, s.save()); err != nil {
			return err
		}
		if cursor := fmt.Sprint(s.Token, "-", through); len(batch) > 0 {
			after := s.given
			_, err := callReceiver(ctx, func() (string, error) { return "", s.spec.receiver.Write(ctx, batch, after, cursor) })
			if err != nil {
				s.isKnown = false // it may have committed all the same
				return transient(err)
			}
			s.given = cursor
		}
		s.Cursor = through
		if err := s.save(); err != nil {
			return err
		}
	}
	return nil
}

// callReceiver turns a panic in the user's code into an error, and leaves that code running if ctx ends first.
func callReceiver(ctx context.Context, call func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				done <- fmt.Errorf("panic: %v", p)
			}
		}()
		var err error
		text, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
