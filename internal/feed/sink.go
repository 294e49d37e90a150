package feed

import (
	"errors"
	"fmt"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

// sink writes one feed and commits its progress.
type sink interface {
	common() *base
	// advance delivers the records up to number last, though it may hold some back, for example to fill a batch. If final
	// is set, it delivers them all and leaves the destination complete.
	advance(last int64, final bool) error
	// release frees the sink's files, locks and connections, whether or not the feed is complete.
	release()
}

// transientError is a failure that is worth retrying, such as a webhook that is down. Any other error ends the feed for
// this run: after a failed write or sync, only the next run's recovery knows what is safe.
type transientError struct {
	error
	// notBefore is the time before which the destination has asked not to be tried again, if it has.
	notBefore time.Time
}

func (e transientError) Unwrap() error { return e.error }

func transient(err error) error {
	if err == nil {
		return nil
	}
	return transientError{error: err}
}

// open picks the sink for a spec, and has it recover from whatever the last run left.
func open(spec Spec, config *Config) (sink, error) {
	if spec.overwrite {
		config = new(*config)
		config.Overwrite = true
	}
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
	case spec.kind == toReceiver:
		s = &receiverSink{base: b}
	case spec.kind == toTable:
		s = &tableSink{base: b}
	case spec.kind == toCorpus:
		s = newCorpusSink(b)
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

// wrapError adds the feed's name to err, and a remedy if the disk is the cause. It leaves alone the errors that are
// already complete messages.
func (b *base) wrapError(err error) error {
	var usage *crawl.UsageError
	switch {
	case errors.Is(err, errForeign) || errors.As(err, &usage) || errors.As(err, new(*crawl.StoreError)):
		return err
	case disk.IsFullOrFailing(err) || errors.Is(err, sqlite3.CANTOPEN):
		return fmt.Errorf("feed %s: %w; %s, then run the same command again", b.spec, err, disk.Remedy)
	}
	return fmt.Errorf("feed %s: %w", b.spec, err)
}
