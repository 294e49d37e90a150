package feed

import (
	"bufio"
	"io"
	"os"
)

// destination receives whole documents: it is a folder, a bucket or a webhook. A delivery has two steps, stage and
// publish, with a commit between them.
type destination interface {
	// open checks what can be checked before the crawl begins.
	open() error
	// inspect reports what is stored under name. A local document is identified by its digest, and an object by through,
	// the last record that it covers.
	inspect(name string, through int64, digests ...digest) (documentState, error)
	// stage writes a document durably. The document may appear under its name at once, provided that it appears whole.
	stage(name string, through int64, write func(io.Writer) error) error
	// publish gives a staged document its final name. It is safe to repeat.
	publish(name string) error
	release()
}

// documentState is what inspect finds under a name.
type documentState int

const (
	documentAbsent documentState = iota
	documentForeign
	documentOutdated // written by this feed, but not the document that was asked about
	documentCurrent
)

func newDestination(b *base) destination {
	switch b.spec.kind {
	case toS3:
		return &bucket{base: b}
	case toWebhook:
		return &webhook{base: b}
	}
	return &folder{base: b, spec: b.spec}
}

// deliver stages the records in (after, through] as a document, commits the intent to publish it, and publishes it. The
// caller then commits the cursor.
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

// spool writes a document to a temporary file, so that send knows its length and can read it more than once. The file is
// in the store's folder, if the store has one, since the system's temporary folder may be in memory.
func (b *base) spool(write func(io.Writer) error, send func(*io.SectionReader) error) error {
	file, err := os.CreateTemp(b.config.Home, ".spool-")
	if err != nil {
		return err
	}
	if os.Remove(file.Name()) != nil { // unlinked early where the system allows, so that a crash leaves no file behind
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
