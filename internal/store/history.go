package store

import (
	"math"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// History returns what the crawl has on the request with an ID, or nil if that has been pruned meanwhile.
func (c *Crawl) History(id int64) (*crawl.History, error) {
	const maxChain, maxItems = 100, 20
	return sqldb.Read(c.db, func(conn sqldb.Conn, result **crawl.History) {
		h := &crawl.History{Request: readRequest(conn, id)}
		if *result = nil; h.Request == nil || id < c.db.ID() || id-c.db.ID() >= driver.IDsPerCrawl {
			return
		}
		for at := id; !h.ChainIsCut; {
			parent := readRequest(conn, conn.SQL("SELECT parent FROM requests WHERE id = ?").Int64(at).Number())
			if parent == nil || parent.ID == at {
				break
			}
			h.Chain, at = append(h.Chain, parent), parent.ID
			h.ChainIsCut = len(h.Chain) == maxChain && parent.Referrer != ""
		}
		h.DuplicateItems = conn.SQL("SELECT count(*) FROM duplicates WHERE request = ?").Int64(id).Number()
		c.readRecords(conn.SQL(c.selectRecord()+` FROM items i INDEXED BY items_request CROSS JOIN windows w ON w.id = i.win
			CROSS JOIN runs ON runs.id = i.run WHERE i.request = ?2 AND `+isCurrent("i")+" ORDER BY i.seq LIMIT ?3 + 0").
			Int64(math.MaxInt64).Int64(id).Int(maxItems), &h.Items, nil)
		*result = h
	})
}

// ItemHistory returns the first few records of an item whose positions in the log are below before, newest first.
func (c *itemLog) ItemHistory(itemType, key string, before int64, limit int) ([]crawl.ItemVersion, error) {
	return sqldb.Read(c.db, func(conn sqldb.Conn, versions *[]crawl.ItemVersion) {
		var records []crawl.Record
		c.readRecords(conn.SQL(c.selectRecord()+`, i.request, i.withdrawn FROM items i CROSS JOIN windows w ON w.id = i.win
			CROSS JOIN runs ON runs.id = i.run WHERE i.tag = ? AND i.seq + 0 < ? AND w.pruned = 0
			ORDER BY i.seq + 0 DESC LIMIT ? + 0`).
			Blob(conn.Tag(itemType, key)).Int64(before).Int(limit), &records, func(r *sqldb.Row) {
			*versions = append(*versions, crawl.ItemVersion{Request: r.Int64(), Withdrawn: r.Bool()})
		})
		conn.Wait()
		for i, record := range records {
			(*versions)[i].Record = record
		}
	})
}
