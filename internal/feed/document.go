package feed

import "path/filepath"

// documentSink is a single document that cannot be appended to: Parquet, or an object
// in a bucket. It is written when the run ends, and takes the old one's place at once.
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
	if state == documentCurrent { // a run died between renaming it and committing that
		if err := d.destination.publish(d.spec.target); err != nil {
			return err
		}
		d.Cursor, d.Content = d.Through, d.StagedDigest
	}
	if state == documentForeign {
		got, _ := digestOfFile(d.spec.target) // it was read a moment ago, and a wrong digest matches nothing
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

// digests are those of the documents that have been published, the latest first.
func (d *documentSink) digests() []digest {
	all := []digest{d.Content}
	for _, earlier := range d.Copies {
		all = append(all, earlier.Progress.Content)
	}
	return all
}

// isUpToDate reports whether the document up to a record is in place, or fails if its name is taken.
func (d *documentSink) isUpToDate(through int64) (bool, error) {
	state, err := d.destination.inspect(d.spec.target, through, d.digests()...)
	if err == nil && state == documentForeign && !d.config.Overwrite {
		err = d.foreignError(d.spec.target)
	}
	d.checked = err == nil
	return state == documentCurrent && (d.spec.kind != toFile || d.Cursor == through), err
}

func (d *documentSink) advance(last int64, final bool) error {
	if d.checked && !final { // a bucket is looked at early too, so that the user hears of a problem early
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
		if d.config.exporting { // no reader relies on where an earlier run put a column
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
