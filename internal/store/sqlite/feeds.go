package sqlite

import "github.com/dogged-crawler/dogged/internal/crawl"

// Feeds returns every feed that the crawl has written.
func (c *Crawl) Feeds() (feeds []crawl.Feed, err error) {
	r := c.reader
	err = r.read(func() {
		for row := range r.sql("SELECT id, name, shape, cursor, length, checksum, intent, columns FROM feeds ORDER BY id").rows() {
			feeds = append(feeds, crawl.Feed{
				ID: row.int64(), Name: row.text(), Shape: row.text(), Cursor: row.int64(), Length: row.int64(),
				Checksum: uint32(row.int64()), Intent: crawl.Intent(row.int()), Columns: fromJSON[[]string](row),
			})
		}
	})
	return feeds, err
}

// SaveFeed commits a feed's progress, in place of any other feed of that name.
// It sets the ID of a new one.
func (c *Crawl) SaveFeed(f *crawl.Feed) error {
	w := c.writer
	return w.write(func() {
		w.sql("INSERT OR REPLACE INTO feeds VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?)").
			int64(f.ID).text(f.Name).text(f.Shape).int64(f.Cursor).int64(f.Length).int64(int64(f.Checksum)).
			int(int(f.Intent)).blob(toJSON(f.Columns)).exec()
		f.ID = w.db.LastInsertRowID()
	})
}
