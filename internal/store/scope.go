package store

import "github.com/dogged-crawler/dogged/internal/store/sqldb"

// widen adds a URL that a seed redirected to.
func (t *tx) widen(url string) {
	t.scopeChanges++
	t.SQL("INSERT INTO widened VALUES (:crawl, ?, ?) ON CONFLICT DO NOTHING").Blob(t.Tag(url)).Text(url).Exec()
}

func (t *tx) widened() (urls []string) {
	t.SQL("SELECT url FROM widened WHERE crawl = :crawl").Each(func(r *sqldb.Row) { urls = append(urls, r.Text()) })
	return urls
}
