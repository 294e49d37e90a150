package feed

import "path/filepath"

// whole is a single document that cannot be appended to: Parquet, or an object
// in a bucket. It is written when the run ends, and takes the old one's place at once.
type whole struct {
	*base
	place   place
	checked bool
}

func (w *whole) open() error {
	if w.reshaped && w.spec.kind == toS3 && !w.config.Overwrite {
		return w.foreign(w.spec.target)
	}
	if target, err := filepath.EvalSymlinks(w.spec.target); err == nil && w.spec.kind == toFile {
		w.spec.target = target // a rename would replace the link
	}
	if err := w.place.open(); err != nil {
		return err
	}
	if w.spec.kind == toFile {
		if err := w.recover(); err != nil {
			return err
		}
	}
	return w.save()
}

func (w *whole) recover() error {
	holds, err := w.place.holds(w.spec.target, 0, w.Next, w.Content)
	if err != nil {
		return err
	}
	if holds == current { // a run died between renaming it and committing that
		if err := w.place.publish(w.spec.target); err != nil {
			return err
		}
		w.Cursor, w.Content = w.Through, w.Next
	}
	if holds == foreign {
		got, _ := digestOfFile(w.spec.target) // it was read a moment ago, and a wrong digest matches nothing
		for _, other := range w.others {
			if other.Content == got && other.Batch == 0 {
				w.adopt(other)
			}
		}
	}
	w.Intent, w.Through, w.Next = "", 0, digest{}
	_, err = w.look(w.Cursor)
	return err
}

// digests are those of the documents that have been published, the latest first.
func (w *whole) digests() []digest {
	all := []digest{w.Content}
	for _, left := range w.Copies {
		all = append(all, left.Progress.Content)
	}
	return all
}

// look reports whether the document up to a record is in place, or fails if its name is taken.
func (w *whole) look(through int64) (bool, error) {
	holds, err := w.place.holds(w.spec.target, through, w.digests()...)
	if err == nil && holds == foreign && !w.config.Overwrite {
		err = w.foreign(w.spec.target)
	}
	w.checked = err == nil
	return holds == current && (w.spec.kind != toFile || w.Cursor == through), err
}

func (w *whole) advance(last int64, final bool) error {
	if w.checked && !final { // a bucket is looked at early too, so that the user hears of a problem early
		return nil
	}
	done, err := w.look(last)
	if err != nil || !final {
		return err
	}
	if !done {
		if w.Columns, err = w.widen(w.Columns, w.objects(0, last)); err != nil {
			return err
		}
		if w.config.exporting { // no reader relies on where an earlier run put a column
			w.Columns = w.metaLast(w.Columns)
		}
		w.rememberCopy()
		w.Through = last
		if err := w.deliver(w.place, w.spec.target, 0, last); err != nil {
			return err
		}
		w.Content = w.Next
	}
	w.Cursor, w.Through, w.Next = last, 0, digest{}
	return w.intend("")
}

func (w *whole) release() { w.place.release() }
