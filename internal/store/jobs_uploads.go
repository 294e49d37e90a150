package store

import (
	"io"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// ReadUpload writes out the bytes of a version.
func (q *Jobs) ReadUpload(upload string, out io.Writer) error {
	for n := 0; ; n++ {
		chunk, err := read(q, func(r conn, chunk *[]byte) {
			r.sql("SELECT data FROM chunks WHERE upload = ? AND n = ?").
				text(upload).int(n).later(func(r *row) { *chunk = r.blob() })
		})
		if chunk == nil || err != nil {
			return err
		}
		if _, err := out.Write(chunk); err != nil {
			return err
		}
	}
}

// TidyUploads removes the bytes that no version and no job needs, and returns the names of the uploads that stay.
func (q *Jobs) TidyUploads() (kept []string, err error) {
	err = q.transact(driver.BackgroundWrite, func(w conn) {
		var unused []string
		kept = nil
		w.sql(`SELECT name, begun < ? AND name NOT IN (SELECT upload FROM versions)
			AND (SELECT 1 FROM jobs WHERE upload = name LIMIT 1) IS NULL
			FROM uploads`).time(time.Now().Add(-24 * time.Hour)).each(func(r *row) {
			if name := r.text(); r.bool() {
				unused = append(unused, name)
			} else {
				kept = append(kept, name)
			}
		})
		for _, name := range unused {
			w.sql("DELETE FROM chunks WHERE upload = ?").text(name).exec()
			w.sql("DELETE FROM uploads WHERE name = ?").text(name).exec()
		}
	})
	return kept, err
}
