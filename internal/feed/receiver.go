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
	// given is the receiver's cursor, which is the feed's token and a position in the log. It counts only if isKnown.
	given   string
	isKnown bool
}

// open stores the token before any cursor has it. The token keeps a new crawl of the same name from going on at the old one's position.
func (s *receiverSink) open() error {
	if s.config.Overwrite {
		s.reset()
	}
	return s.save()
}

func (*receiverSink) release() {}

func (s *receiverSink) readCursor(ctx context.Context, last int64) (err error) {
	if s.given, err = s.spec.receiver.Cursor(ctx); err != nil {
		return transient(err)
	}
	token, number, _ := strings.Cut(s.given, "-")
	position, _ := strconv.ParseInt(number, 10, 64)
	switch {
	case s.given == "" || token != s.Token && s.config.Overwrite:
		position = 0
	case token != s.Token || position > last:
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
		if err := s.readCursor(ctx, last); err != nil {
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
		if err = cmp.Or(err, s.fence()); err != nil {
			return err
		}
		if cursor := fmt.Sprint(s.Token, "-", through); len(batch) > 0 {
			if err := s.spec.receiver.Write(ctx, batch, s.given, cursor); err != nil {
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
