package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

const benchHosts, benchClaims = 48, 16

// BenchmarkClaims takes turns between a small and a large store on one PostgreSQL.
// A claim is reading a host's queue ahead, and committing that 16 of it are taken.
func BenchmarkClaims(b *testing.B) {
	server := pgtest.Own(b, "autovacuum=off", "max_wal_size=4GB") // so the dead rows stay, which is the worst case
	crawls := []*Crawl{filled(b, server, 50_000), filled(b, server, 5_000_000)}
	var took [2]time.Duration
	for turn := 0; b.Loop(); turn++ {
		for i, c := range crawls {
			start := time.Now()
			tickets := must(c.QueueEntries(benchHost(turn%benchHosts), 128))[:benchClaims]
			ids := mapSlice(tickets, func(t crawl.QueueEntry) int64 { return t.ID })
			result := must(c.Commit(&crawl.Batch{Now: start, Claims: ids}))
			took[i] += time.Since(start)
			if len(result.Claimed) != benchClaims {
				b.Fatalf("%d were claimed", len(result.Claimed))
			}
			finish := &crawl.Batch{Now: time.Now()}
			for _, r := range result.Claimed {
				finish.Outcomes = append(finish.Outcomes, done(r, crawl.Yield{}))
			}
			must(c.Commit(finish))
		}
	}
	b.ReportMetric(took[0].Seconds()*1000/float64(b.N), "ms/50k")
	b.ReportMetric(took[1].Seconds()*1000/float64(b.N), "ms/5M")
	b.ReportMetric(took[1].Seconds()/took[0].Seconds(), "ratio")
}

func benchHost(i int) string { return fmt.Sprintf("h%d.test:80", i) }

// filled returns a crawl with n requests, of which the first third have been done since the last vacuum.
func filled(b *testing.B, server *pgtest.Server, n int64) *Crawl {
	c := must(must(Locate(pgtest.Fresh(server.Address()))).OpenForRun("c", Options{Lease: time.Hour}))
	b.Cleanup(func() { check(c.Close()) })
	must(c.Begin(&crawl.RunSpec{Now: time.Now()}))
	check(c.change(driver.BackgroundWrite, time.Now(), nil, func(t *tx) {
		var hosts []int64
		for i := range benchHosts {
			h := t.hosts.get(benchHost(i))
			hosts = append(hosts, h.id)
			t.hosts.resetHead(h)
		}
		t.SQL(`INSERT INTO requests (id, place, win, host, rank, state, key, method, url)
			SELECT ?1 + i, ?1 + i, ?2, (?3)[1 + i % ?5], -1, 0, decode(md5(i::text), 'hex'), 'GET',
			convert_to('http://h' || i % ?5 || '.test/products/page-' || i, 'UTF8') FROM generate_series(1, ?4) i`).
			Int64(t.lastID).Int64(t.win).Int64s(hosts).Int64(n).Int(benchHosts).Exec()
		t.SQL("UPDATE requests SET state = 2 WHERE id <= ?").Int64(t.lastID + n/3).Exec()
		t.lastID += n
	}))
	return c
}

// PostgreSQL keeps a plan however the tables grow, and an analysis while they were tiny is the worst start.
func TestNoCommitReadsMoreAsTheCrawlGrows(t *testing.T) {
	const pages = 3000
	f := firstWorker(t, pgtest.Store(t))
	f.exec("DO $$ DECLARE t text; BEGIN FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = current_schema() LOOP " +
		"EXECUTE format('ALTER TABLE %I SET (autovacuum_enabled = off); ANALYZE %1$I', t); END LOOP; END $$")
	for n := 0; n < pages; {
		var batch crawl.Batch
		for _, r := range f.claim(50) {
			name := fmt.Sprint("n", r.ID)
			o := done(r, crawl.Yield{
				Links: []*crawl.Request{
					request("/"), request(fmt.Sprint("/a", r.ID)), request(fmt.Sprint("/b", r.ID)), requestAt(n, "/"),
				},
				Items: []crawl.Item{
					{Type: "t", Key: name, Fields: []byte("{}"), Digest: fmt.Append(nil, n/2)}, {Type: "t", Key: "all", Fields: []byte("{}")},
				},
				StateChanges: []crawl.StateChange{{Name: name, Add: 1}},
			})
			o.Cached = &crawl.CachedResponse{Packed: []byte("x")}
			o.Robots = &crawl.Robots{Origin: name}
			o.Cookies = []crawl.Cookie{{Site: name, SetAt: f.now}}
			batch.Outcomes = append(batch.Outcomes, o)
			n++
			_, _, _, _ = must(f.store.Cached(r.Key)), must(f.store.State(name)),
				must(f.store.Cookies(name)), must(f.store.Robots(name))
		}
		f.commit(batch)
	}
	for _, view := range []crawl.View{{}, {Changes: true}} {
		must(must(f.store.View(view)).Records(0, pages))
	}
	for _, mode := range []driver.Mode{driver.Read, driver.Write} {
		check(f.store.db.Do(mode, func(c sqldb.Conn) { c.SQL("SELECT pg_stat_force_next_flush()").Exec() }))
		check(f.store.db.Do(mode, func(sqldb.Conn) {}))
	}
	var read []string
	var counted int64
	check(f.store.db.Do(driver.Read, func(r sqldb.Conn) {
		r.SQL(`SELECT relname || ' ' || seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables
			WHERE schemaname = current_schema() AND seq_tup_read + idx_tup_fetch > ?`).Int(15 * pages).Each(func(r *sqldb.Row) {
			read = append(read, r.Text())
		})
		counted = r.SQL(`SELECT n_tup_ins FROM pg_stat_user_tables WHERE schemaname = current_schema() AND relname = 'requests'`).Number()
	}))
	equal(f, "the statistics have the commits", counted >= pages, true)
	equal(f, "tables with too many rows read", read, nil)
}
