package sqlite

import "github.com/dogged-crawler/dogged/internal/crawl"

// Coverage describes how complete the current window is.
func (c *Crawl) Coverage() (*crawl.Coverage, error) {
	v := &crawl.Coverage{Sweeps: []crawl.Sweep{}}
	r := c.reader
	err := r.read(func() {
		win := r.currentWindow()
		before := r.windowBefore(win)
		v.Labels, v.Hosts = r.tallies(win, byLabel, byDownload), r.tallies(win, byHost, byHost)
		v.Types, v.Windows = r.types(win, before), r.windows()
		for row := range r.sql("SELECT label FROM windows WHERE id = ?").int64(before).rows() {
			v.Before = row.text()
		}
		for row := range r.sql(selectSweep + "WHERE s.id > (SELECT max(id) FROM sweeps) - ? ORDER BY s.id").int(mostListed).rows() {
			v.Sweeps = append(v.Sweeps, scanSweep(row))
		}
	})
	return v, err
}

// Labels returns the current window's tallies by label.
func (c *Crawl) Labels() (labels []crawl.Tally, err error) {
	r := c.reader
	err = r.read(func() { labels = r.tallies(r.currentWindow(), byLabel, byDownload) })
	return labels, err
}

// tallies returns the largest of some kinds.
func (c *conn) tallies(win int64, from, to int) []crawl.Tally {
	all := []crawl.Tally{}
	for r := range c.sql(`SELECT name, kind = 1, discovered, pending + done + failed + dropped AS accepted, out_of_scope,
		pending, done, failed, dropped FROM tallies WHERE win = ? AND kind BETWEEN ? AND ?
		ORDER BY accepted DESC, discovered DESC, name LIMIT ?`).int64(win).int(from).int(to).int(mostListed).rows() {
		all = append(all, crawl.Tally{
			Name: r.text(), Download: r.bool(), Discovered: r.int64(), Accepted: r.int64(), OutOfScope: r.int64(),
			Pending: r.int64(), Done: r.int64(), Failed: r.int64(), Dropped: r.int64(),
		})
	}
	return all
}

// types has each type and field of either window, so that one that has vanished is shown.
func (c *conn) types(win, before int64) []crawl.TypeCoverage {
	all := []crawl.TypeCoverage{}
	share := func(n, of int64) float64 { return float64(n) / float64(max(of, 1)) }
	for r := range c.sql(`SELECT type, kind, field, sum(n * (win = ?1)), sum(n * (win = ?2)) FROM fills
		WHERE win = ?1 OR win = ?2 AND kind <> 2 GROUP BY type, kind, field ORDER BY type, kind, field`).int64(win).int64(before).rows() {
		name, kind, field, now, then := r.text(), r.int(), r.text(), r.int64(), r.int64()
		if len(all) == 0 || all[len(all)-1].Type != name {
			all = append(all, crawl.TypeCoverage{Type: name, Fields: []crawl.FieldCoverage{}})
		}
		switch t := &all[len(all)-1]; kind {
		case fillItems:
			t.Items, t.ItemsBefore = now, then
		case fillField:
			t.Fields = append(t.Fields, crawl.FieldCoverage{Field: field, Fill: share(now, t.Items), FillBefore: share(then, t.ItemsBefore)})
		case fillTotal:
			t.Total = &now
		}
	}
	return all
}

// ItemTypes returns every type and field that an item has had.
func (c *Crawl) ItemTypes() (types []crawl.ItemType, err error) {
	r := c.reader
	err = r.read(func() {
		for row := range r.sql("SELECT DISTINCT type, kind, field FROM fills WHERE kind <> 2 ORDER BY type, kind, field").rows() {
			if name := row.text(); row.int() == fillItems {
				types = append(types, crawl.ItemType{Name: name})
			} else {
				types[len(types)-1].Fields = append(types[len(types)-1].Fields, row.text())
			}
		}
	})
	return types, err
}
