package store

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// seedsPerStatement is how many rows one INSERT has. They share the cost of running a statement.
const seedsPerStatement = 50

var insertOneSeed, insertManySeeds = insertSeedsSQL(1), insertSeedsSQL(seedsPerStatement)

// insertSeedsSQL returns a statement whose first nine parameters are common to all rows. Each row then has eight of its own.
func insertSeedsSQL(rows int) string {
	values := make([]string, rows)
	for i := range values {
		own := ""
		for n := range 8 {
			own += fmt.Sprintf(", ?%d", 10+8*i+n)
		}
		values[i] = "(:pending, 1, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9" + own + ")"
	}
	return `INSERT INTO requests (state, private, win, rank, not_before, updated, own_key, download, label, method, secrets,
		id, place, key, host, url, header, data, body) VALUES ` + strings.Join(values, ", ") + " ON CONFLICT DO NOTHING"
}

// seedInsert adds the seeds of one batch to the requests. Nearly all seeds are new, so it does not look their keys up first,
// as is done for links. It lets the index of keys turn the duplicates away.
type seedInsert struct {
	*tx
	batch *crawl.SeedBatch
}

// seedRow is a seed on its way into the table.
type seedRow struct {
	*crawl.Seed
	id, position int64
	host         *host
}

// run leaves out the seeds before a row, which a peer has loaded.
func (t seedInsert) run(fromRow int64) {
	b := t.batch
	rows, names := make([]seedRow, 0, len(b.Seeds)), slices.Clone(b.Hosts)
	for i := range b.Seeds {
		if seed := &b.Seeds[i]; seed.Row >= fromRow {
			rows = append(rows, seedRow{Seed: seed})
			if len(names) == 0 || names[len(names)-1] != seed.Host {
				names = append(names, seed.Host)
			}
		}
	}
	t.hosts.prefetch(names)
	t.Wait()
	for _, name := range names {
		t.hosts.get(name) // a new host takes its turn now
	}
	sample := min(len(rows), seedsPerStatement)
	unstored, rest := t.insert(rows[:sample]), rows[sample:]
	if len(unstored) < sample { // otherwise the list is probably being read again, and looking the keys up is cheaper
		rest = t.insert(rest)
	}
	t.insert(t.withFreeKeys(append(unstored, rest...)))
}

// insert stores the rows whose keys are new, and returns the others.
func (t seedInsert) insert(rows []seedRow) (duplicates []seedRow) {
	if len(rows) == 0 {
		return nil
	}
	idsAfter := t.lastID
	for i := range rows {
		r := &rows[i]
		r.position = t.nextPosition()
		r.id, r.host = t.lastID, t.hosts.get(r.Host)
		if t.seeding.underWay() {
			r.position = t.seeding.position(t.batch.List, r.Row)
		}
	}
	secrets := toJSON(t.batch.Common.Secrets)
	for rest := rows; len(rest) > 0; {
		text, n := insertManySeeds, seedsPerStatement
		if len(rest) < n {
			text, n = insertOneSeed, 1
		}
		c := &t.batch.Common
		q := t.SQL(text).Int64(t.win).Rank(c.Priority).Time(c.NotBefore).Time(t.now).
			Bool(c.CustomKey).Bool(c.Download).Text(c.Label).Text(c.Method).Blob(secrets)
		for _, r := range rest[:n] {
			q.Int64(r.id).Int64(r.position).Blob(r.Key[:]).Int64(r.host.id).Text(r.URL).Blob(r.Header).Blob(r.Data).Blob(r.Body)
		}
		q.Exec()
		rest = rest[n:]
	}
	accepted, duplicates := t.splitStored(rows, idsAfter)
	t.lastID = idsAfter // a scan of the requests pays for every id, so those of the last duplicates are used again
	if len(accepted) > 0 {
		t.lastID = accepted[len(accepted)-1].id
	}
	t.account(accepted)
	return duplicates
}

// splitStored finds out which of the rows, whose ids follow idsAfter, are in the table.
func (t seedInsert) splitStored(rows []seedRow, idsAfter int64) (stored, missing []seedRow) {
	const inRange = " FROM requests WHERE id > ? AND id <= ?"
	if t.SQL("SELECT count(*)"+inRange).Int64(idsAfter).Int64(t.lastID).Number() == int64(len(rows)) {
		return rows, nil
	}
	ids := t.SQL("SELECT id" + inRange + " ORDER BY id").Int64(idsAfter).Int64(t.lastID).Numbers()
	for _, r := range rows {
		if len(ids) > 0 && ids[0] == r.id {
			stored, ids = append(stored, r), ids[1:]
		} else {
			missing = append(missing, r)
		}
	}
	return stored, missing
}

// account counts the rows that were accepted, and tells their hosts.
func (t seedInsert) account(accepted []seedRow) {
	type share struct {
		first seedRow
		n     int64
	}
	var shares []*share // in a fixed order, since a fleet hands out hosts as they get work
	byHost := map[*host]*share{}
	for _, r := range accepted {
		s := byHost[r.host]
		if s == nil {
			s = &share{first: r}
			byHost[r.host], shares = s, append(shares, s)
		}
		if s.n++; r.position < s.first.position {
			s.first = r
		}
	}
	r := t.batch.Common
	for _, s := range shares {
		r.URL = s.first.URL
		t.counts.addSeeds(&r, s.n)
		entry := crawl.QueueEntry{ID: s.first.id, Priority: r.Priority, Position: s.first.position}
		t.requests.schedule(s.first.host, entry, r.NotBefore)
	}
}

// withFreeKeys returns the rows whose keys no request has, after removing the links that took them during this load.
// Such a link has not been fetched, and would have been the duplicate if the load had come first.
// A pending link from before the load stays, and only gets a seed's depth.
func (t seedInsert) withFreeKeys(rows []seedRow) []seedRow {
	if len(rows) == 0 {
		return nil
	}
	var early, older []int64
	taken := make(map[crawl.Key]bool, len(rows))
	t.SQL(`SELECT key, id, place, attempts + hops + handled,
		parent <> 0 AND (state = :pending OR state = :dropped AND sweep = 0) FROM requests WHERE key = ANY(?1) AND win = ?2`).
		Blobs(mapSlice(rows, func(r seedRow) []byte { return r.Key[:] })).Int64(t.win).Each(func(r *sqldb.Row) {
		key, id, position, tried, isLink := scanKey(r), r.Int64(), r.Int64(), r.Bool(), r.Bool()
		if isLink && !tried && t.seeding.underWay() && position >= t.seeding.first+loadSpan {
			early = append(early, id)
			return
		}
		if taken[key] = true; isLink {
			older = append(older, id)
		}
	})
	t.SQL("UPDATE requests SET depth = 0 WHERE id = ANY(?1) AND state + 0 = :pending").Int64s(older).Exec()
	for _, link := range readRequests(t.Conn, early) {
		t.hosts.get(link.Host).dirty = true
		t.counts.addRequest(link, link.State, -1)
		if link.State == crawl.Dropped {
			t.counts.add(countRepeating, -1)
		}
	}
	t.SQL("DELETE FROM requests WHERE id = ANY(?1)").Int64s(early).Exec()
	return slices.DeleteFunc(rows, func(r seedRow) bool { return taken[r.Key] })
}
