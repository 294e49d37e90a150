package store

import (
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// Coverage describes how complete the current window is.
func (c reports) Coverage() (*crawl.Coverage, error) { return c.coverage(true) }

// CoverageWithoutHosts is Coverage in a time that does not grow with the number of hosts.
func (c reports) CoverageWithoutHosts() (*crawl.Coverage, error) { return c.coverage(false) }

func (c reports) coverage(withHosts bool) (*crawl.Coverage, error) {
	v, err := sqldb.Read(c.db, func(conn sqldb.Conn, v *crawl.Coverage) {
		win := currentWindow(conn)
		before := windowBefore(conn, win)
		if v.Labels = readTallies(conn, win, byLabel, byDownload); withHosts {
			v.Hosts = readTallies(conn, win, byHost, byHost)
		}
		v.Types, v.Windows = readTypeCoverage(conn, win, before), readWindows(conn)
		v.Before, v.Sweeps = windowLabel(conn, before), []crawl.Sweep{}
		conn.SQL(selectSweep + "ORDER BY s.id DESC LIMIT ?").Int(MaxListed).Each(func(r *sqldb.Row) {
			v.Sweeps = append(v.Sweeps, scanSweep(r))
		})
		slices.Reverse(v.Sweeps)
	})
	return &v, err
}

// Labels returns the current window's tallies by label.
func (c reports) Labels() ([]crawl.Tally, error) {
	return sqldb.Read(c.db, func(conn sqldb.Conn, labels *[]crawl.Tally) {
		*labels = readTallies(conn, currentWindow(conn), byLabel, byDownload)
	})
}

// readTallies returns a window's largest tallies whose kind is between from and to.
func readTallies(c sqldb.Conn, win int64, from, to int) []crawl.Tally {
	all := []crawl.Tally{}
	c.SQL(`SELECT name, kind = :by_download, discovered, pending + done + failed + dropped AS accepted, out_of_scope,
		pending, done, failed, dropped FROM tallies WHERE win = ? AND kind BETWEEN ? AND ?
		ORDER BY accepted DESC, discovered DESC, name LIMIT ?`).
		Int64(win).Int(from).Int(to).Int(MaxListed).Each(func(r *sqldb.Row) {
		all = append(all, crawl.Tally{
			Name: r.Text(), Download: r.Bool(), Discovered: r.Int64(), Accepted: r.Int64(), OutOfScope: r.Int64(),
			Pending: r.Int64(), Done: r.Int64(), Failed: r.Int64(), Dropped: r.Int64(),
		})
	})
	return all
}

// readTypeCoverage lists each type and field of either window, so that a field which has vanished is shown too.
func readTypeCoverage(c sqldb.Conn, win, before int64) []crawl.TypeCoverage {
	all := []crawl.TypeCoverage{}
	share := func(n, of int64) float64 { return float64(n) / float64(max(of, 1)) }
	c.SQL(`SELECT type, kind, field, max(n) FILTER (WHERE win = ?1), max(n) FILTER (WHERE win = ?2) FROM fills
		WHERE win IN (?1, ?2) AND (win = ?1 OR kind <> :fill_total) GROUP BY type, kind, field ORDER BY type, kind, field`).
		Int64(win).Int64(before).Each(func(r *sqldb.Row) {
		name, kind, field, now, then := r.Text(), r.Int(), r.Text(), r.Int64(), r.Int64()
		if len(all) == 0 || all[len(all)-1].Type != name {
			all = append(all, crawl.TypeCoverage{Type: name, Fields: []crawl.FieldCoverage{}})
		}
		switch t := &all[len(all)-1]; kind {
		case fillItems:
			t.Items, t.ItemsBefore = now, then
		case fillField:
			t.Fields = append(t.Fields, crawl.FieldCoverage{
				Field: field, Fill: share(now, t.Items), FillBefore: share(then, t.ItemsBefore),
			})
		case fillTotal:
			t.Total = &now
		}
	})
	return all
}

// ItemTypes returns every type and field that an item has had.
func (c *itemLog) ItemTypes() ([]crawl.ItemType, error) {
	return sqldb.Read(c.db, func(conn sqldb.Conn, types *[]crawl.ItemType) {
		conn.SQL("SELECT DISTINCT type, kind, field FROM fills WHERE " + inCrawl("win") +
			" AND kind <> :fill_total ORDER BY type, kind, field").Later(func(r *sqldb.Row) {
			if name := r.Text(); r.Int() == fillItems {
				*types = append(*types, crawl.ItemType{Name: name})
			} else {
				last := &(*types)[len(*types)-1]
				last.Fields = append(last.Fields, r.Text())
			}
		})
	})
}
