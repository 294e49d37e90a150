package feed

import (
	"errors"
	"fmt"

	"github.com/ncruces/go-sqlite3"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

// sink is a destination.
type sink interface {
	common() *base
	// advance delivers what is due of the log up to last. If final, that is all of
	// it, and the destination is left whole.
	advance(last int64, final bool) error
	// release frees what the sink holds, finished or not.
	release()
}

// transientError is a failure of the destination that may pass. Any other ends the
// feed for this run: after a failed write or sync, only recovery knows what is safe.
type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

func transient(err error) error {
	if err == nil {
		return nil
	}
	return transientError{err}
}

func open(spec Spec, config *Config) (sink, error) {
	b, err := newBase(spec, config)
	if err != nil {
		return nil, err
	}
	var s interface {
		sink
		open() error
	}
	switch {
	case spec.kind == toStdout:
		s = &streamSink{base: b}
	case spec.kind == toTable:
		s = &tableSink{base: b}
	case spec.batched():
		s = &batchSink{base: b, destination: newDestination(b)}
	case spec.kind == toS3 || spec.output.fileFormat().WholeOnly() || config.exporting:
		s = &documentSink{base: b, destination: newDestination(b)}
	default:
		s = &fileSink{base: b}
	}
	if err := s.open(); err != nil {
		s.release()
		return nil, b.wrapError(err)
	}
	return s, nil
}

func (b *base) wrapError(err error) error {
	var usage *crawl.UsageError
	switch {
	case errors.Is(err, errForeign) || errors.As(err, &usage) || errors.As(err, new(*crawl.StoreError)):
		return err
	case disk.InTrouble(err) || errors.Is(err, sqlite3.CANTOPEN):
		return fmt.Errorf("feed %s: %w; %s, then run the same command again", b.spec, err, disk.Remedy)
	}
	return fmt.Errorf("feed %s: %w", b.spec, err)
}
