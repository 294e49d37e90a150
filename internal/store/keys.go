package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// KeyRule returns the version of the algorithm by which the crawl makes keys, or 0 if no run has begun it.
func (c reports) KeyRule() (int, error) {
	return sqldb.Read(c.db, func(conn sqldb.Conn, rule *int) {
		*rule = int(conn.SQL("SELECT key_rule FROM crawls WHERE id = :crawl").Number())
	})
}

// KeyUsers returns, for each of the keys that the current window has, the ID of the request that has used it.
func (c reports) KeyUsers(keys []crawl.Key) (map[crawl.Key]int64, error) {
	return sqldb.Read(c.db, func(conn sqldb.Conn, users *map[crawl.Key]int64) {
		*users = map[crawl.Key]int64{}
		win := currentWindow(conn)
		conn.SQL("SELECT key, CASE WHEN state = :reserved THEN parent ELSE id END FROM requests WHERE key = ANY(?1) AND win = ?2").
			Blobs(mapSlice(keys, func(k crawl.Key) []byte { return k[:] })).Int64(win).Later(func(r *sqldb.Row) {
			key := scanKey(r)
			(*users)[key] = r.Int64()
		})
	})
}
