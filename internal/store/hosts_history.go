package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// HostHistory returns what the host of a request has served in the current window. No index finds a host's done requests, so
// it looks only at the page that led to r, and at the requests that were accepted at about the same time as r.
func (c *runner) HostHistory(r *crawl.Request) (crawl.HostHistory, error) {
	const (
		nearby, maxURLs = 5000, 8
		// Sitemaps and downloads are left out, since plain files are often served while the site is down. So is a URL
		// that was not reached by GET, since many servers act on a request whatever its method.
		served = `SELECT coalesce(r.hop_url, r.url) FROM requests r NOT INDEXED
			WHERE r.win + 0 = ?1 AND r.host + 0 = (SELECT id FROM hosts WHERE tag = ?2)
			AND r.state + 0 = :done AND r.download = 0 AND r.label <> ?3
			AND (r.method = 'GET' OR r.hop_url IS NOT NULL AND r.hop_get = 1) AND `
		untried = `SELECT r.url FROM requests r NOT INDEXED
			WHERE r.win + 0 = ?1 AND r.host + 0 = (SELECT id FROM hosts WHERE tag = ?2) AND r.state + 0 = :pending
			AND r.download = 0 AND r.label <> ?3 AND r.method = 'GET' AND r.hop_url IS NULL AND r.attempts = 0
			AND r.id BETWEEN ?4 AND ?5 ORDER BY r.id DESC LIMIT ?6 + 0`
	)
	return sqldb.Read(c.db, func(conn sqldb.Conn, h *crawl.HostHistory) {
		win := currentWindow(conn)
		conn.SQL("SELECT done, pending FROM tallies WHERE win = ? AND kind = :by_host AND tag = ?").
			Int64(win).Blob(conn.Tag(weburl.URL(r.URL).Host())).
			Later(func(row *sqldb.Row) { h.Done, h.Left = row.Int64(), row.Int64() })
		add := func(row *sqldb.Row) { h.ServedURLs = append(h.ServedURLs, row.Text()) }
		query := func(condition string) sqldb.Query {
			return conn.SQL(served + condition).Int64(win).Blob(conn.Tag(r.Host)).Text(crawl.SitemapLabel)
		}
		query("r.id = (SELECT parent FROM requests WHERE id = ?4)").Int64(r.ID).Later(add)
		query("r.id BETWEEN ?4 AND ?5 LIMIT ?6 + 0").Int64(r.ID - nearby).Int64(r.ID + nearby).Int(maxURLs).Each(add)
		if len(h.ServedURLs) == 0 {
			conn.SQL(untried).Int64(win).Blob(conn.Tag(r.Host)).Text(crawl.SitemapLabel).Int64(r.ID + 1).Int64(r.ID + nearby).
				Int(maxURLs).Each(func(row *sqldb.Row) { h.UntriedURLs = append(h.UntriedURLs, row.Text()) })
		}
	})
}
