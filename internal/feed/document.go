package feed

import "path/filepath"

// documentSink writes a single document that is not appended to: a file in a format that can only be written whole, an
// object in a bucket, or an exported file. The document is written when the run ends, and replaces the old one atomically.
type documentSink struct {
	*base
	destination destination
	checked     bool
}

func (d *documentSink) open() error {
	if d.optionsChanged && d.spec.kind == toS3 && !d.config.Overwrite {
		return d.foreignError(d.spec.target)
	}
	if target, err := filepath.EvalSymlinks(d.spec.target); err == nil && d.spec.kind == toFile {
		d.spec.target = target // a rename would replace the link
	}
	if err := d.destination.open(); err != nil {
		return err
	}
	if d.spec.kind == toFile {
		if err := d.recover(); err != nil {
			return err
		}
	}
	return d.save()
}

func (d *documentSink) recover() error {
	state, err := d.destination.inspect(d.spec.target, 0, d.StagedDigest, d.Content)
	if err != nil {
		return err
	}
	if state == documentCurrent { // a run died after renaming the staged file, but before committing
		if err := d.destination.publish(d.spec.target); err != nil {
			return err
		}
		d.Cursor, d.Content = d.Through, d.StagedDigest
	}
	if state == documentForeign {
		got, _ := digestOfFile(d.spec.target) // inspect has just read the file, and a wrong digest matches nothing
		for _, other := range d.movedCandidates {
			if other.Content == got && other.Batch == 0 {
				d.adopt(other)
			}
		}
	}
	d.Intent, d.Through, d.StagedDigest = "", 0, digest{}
	_, err = d.isUpToDate(d.Cursor)
	return err
}

// digests returns the digests of the documents that this feed has published, starting with the latest.
func (d *documentSink) digests() []digest {
	all := []digest{d.Content}
	for _, earlier := range d.Copies {
		all = append(all, earlier.Progress.Content)
	}
	return all
}

// isUpToDate reports whether the published document already covers the records up to through. It fails if someone else's
// file or object has the name, unless Overwrite is set.
func (d *documentSink) isUpToDate(through int64) (bool, error) {
	state, err := d.destination.inspect(d.spec.target, through, d.digests()...)
	if err == nil && state == documentForeign && !d.config.Overwrite {
		err = d.foreignError(d.spec.target)
	}
	d.checked = err == nil
	return state == documentCurrent && (d.spec.kind != toFile || d.Cursor == through), err
}

func (d *documentSink) advance(last int64, final bool) error {
	if d.checked && !final { // a bucket is checked once during the run, so that a problem is reported early
		return nil
	}
	done, err := d.isUpToDate(last)
	if err != nil || !final {
		return err
	}
	if !done {
		if d.Columns, err = d.extendColumns(d.Columns, d.objects(0, last)); err != nil {
			return err
		}
		if d.config.exporting { // an export is written afresh, so no reader relies on an earlier order of columns
			d.Columns = d.metaLast(d.Columns)
		}
		d.rememberCopy()
		d.Through = last
		if err := d.deliver(d.destination, d.spec.target, 0, last); err != nil {
			return err
		}
		d.Content = d.StagedDigest
	}
	d.Cursor, d.Through, d.StagedDigest = last, 0, digest{}
	return d.setIntent("")
}

func (d *documentSink) release() { d.destination.release() }
