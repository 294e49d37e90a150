package queue

import (
	"io"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// ReadUpload copies an upload's content to out.
func (q *Queue) ReadUpload(upload string, out io.Writer) error {
	for n := 0; ; n++ {
		chunk, err := read(q, func(r conn, chunk *[]byte) {
			r.SQL("SELECT data FROM chunks WHERE upload = ? AND n = ?").
				Text(upload).Int(n).Later(func(r *sqldb.Row) { *chunk = r.Blob() })
		})
		if chunk == nil || err != nil {
			return err
		}
		if _, err := out.Write(chunk); err != nil {
			return err
		}
	}
}

// PruneUploads deletes the uploads that no version and no job needs, and returns the names of the
// others. An upload that is still incomplete is kept for a day.
func (q *Queue) PruneUploads() (kept []string, err error) {
	err = q.transact(driver.BackgroundWrite, func(w conn) {
		var unused []string
		kept = nil
		w.SQL(`SELECT name, begun < ? AND name NOT IN (SELECT upload FROM versions)
			AND (SELECT 1 FROM jobs WHERE upload = name LIMIT 1) IS NULL
			FROM uploads`).Time(time.Now().Add(-24 * time.Hour)).Each(func(r *sqldb.Row) {
			if name := r.Text(); r.Bool() {
				unused = append(unused, name)
			} else {
				kept = append(kept, name)
			}
		})
		for _, name := range unused {
			w.SQL("DELETE FROM chunks WHERE upload = ?").Text(name).Exec()
			w.SQL("DELETE FROM uploads WHERE name = ?").Text(name).Exec()
		}
	})
	return kept, err
}
