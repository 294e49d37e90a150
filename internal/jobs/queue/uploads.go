package queue

import (
	"errors"
	"io"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

const chunkSize = 1 << 20

// writeUpload stores content with one transaction for each chunk, so that a large upload does not hold up the jobs.
func (p Projects) writeUpload(upload string, content io.Reader) error {
	err := p.queue.transact(driver.Write, func(w conn) {
		w.SQL("INSERT INTO uploads VALUES (?, ?)").Text(upload).Time(time.Now()).Exec()
	})
	for n, chunk := 0, make([]byte, chunkSize); err == nil; n++ {
		size, readErr := io.ReadFull(content, chunk)
		if errors.Is(readErr, io.EOF) {
			break
		} else if readErr != nil && !errors.Is(readErr, io.ErrUnexpectedEOF) {
			return readErr
		}
		err = p.queue.transact(driver.Write, func(w conn) {
			w.SQL("INSERT INTO chunks VALUES (?, ?, ?)").Text(upload).Int(n).Blob(chunk[:size]).Exec()
		})
	}
	return err
}

// ReadUpload copies an upload's content to out.
func (p Projects) ReadUpload(upload string, out io.Writer) error {
	for n := 0; ; n++ {
		chunk, err := read(p.queue, func(r conn, chunk *[]byte) {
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
func (p Projects) PruneUploads() (kept []string, err error) {
	err = p.queue.transact(driver.BackgroundWrite, func(w conn) {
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
