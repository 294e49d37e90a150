package store

import "github.com/dogged-crawler/dogged/internal/store/sqldb"

// addToScope stores a URL that a seed redirected to, so that later runs and peers have it in their scope too.
func addToScope(t *txContext, url string) {
	t.scopeChanges++
	t.SQL("INSERT INTO widened VALUES (:crawl, ?, ?) ON CONFLICT DO NOTHING").Blob(t.Tag(url)).Text(url).Exec()
}

func readAddedScope(c sqldb.Conn) (urls []string) {
	c.SQL("SELECT url FROM widened WHERE crawl = :crawl").Each(func(r *sqldb.Row) { urls = append(urls, r.Text()) })
	return urls
}
