package store

// widen adds a URL that a seed redirected to.
func (t *tx) widen(url string) {
	t.scopeChanges++
	t.sql("INSERT INTO widened VALUES (:crawl, ?, ?) ON CONFLICT DO NOTHING").blob(t.tag(url)).text(url).exec()
}

func (t *tx) widened() (urls []string) {
	t.sql("SELECT url FROM widened WHERE crawl = :crawl").each(func(r *row) { urls = append(urls, r.text()) })
	return urls
}
