package feed

import (
	"bufio"
	"io"
	"os"
)

// destination is where whole documents are delivered, in two steps with a commit between them.
type destination interface {
	// open checks what can be checked before the crawl begins.
	open() error
	// inspect says what is at name. A document is known by its digest if it is local,
	// and otherwise by the last record that it covers.
	inspect(name string, through int64, digests ...digest) (documentState, error)
	// stage writes a document durably. It may appear under its name at once, if it does so whole.
	stage(name string, through int64, write func(io.Writer) error) error
	// publish gives a staged document its name, unless that has been done.
	publish(name string) error
	release()
}

type documentState int

const (
	documentAbsent documentState = iota
	documentForeign
	documentOutdated // ours, but not the document in question
	documentCurrent
)

func newDestination(b *base) destination {
	switch b.spec.kind {
	case toS3:
		return &bucket{base: b}
	case toWebhook:
		return &webhook{base: b}
	}
	return &folder{base: b}
}

// deliver takes a document through a place. The caller then commits that it is delivered.
func (b *base) deliver(to destination, name string, after, through int64) error {
	var next digest
	err := to.stage(name, through, func(out io.Writer) error {
		next = digest{}
		if err := b.writeDocument(io.MultiWriter(out, &next), b.Columns, b.objects(after, through)); err != nil {
			return err
		}
		return b.fence()
	})
	if err != nil {
		return err
	}
	b.StagedDigest, b.StagingID, b.WriterLocation = next, b.ownStagingID, b.currentLocation()
	if err := b.setIntent(staged); err != nil {
		return err
	}
	return to.publish(name)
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
	out := bufio.NewWriter(file)
	if err := write(out); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return send(io.NewSectionReader(file, 0, size))
}
