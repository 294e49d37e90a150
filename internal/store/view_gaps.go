package store

import "github.com/dogged-crawler/dogged/internal/store/sqldb"

// gaps is what follows from the requests that a clean window has not read.
type gaps struct {
	// mayHideAnyPage means that a sweep has dropped a request, or that a page which the window before asked for is now dropped.
	mayHideAnyPage bool
	// suspectListings are the pages that have a new link which answers 404, or that newly lead to a dropped request. Either may
	// be a listing that has moved. The id 0 stands for the list of seeds.
	suspectListings map[int64]bool
}

// stateBefore is SQL for the state that request r had in window ?2, or -1 if r is new.
const stateBefore = "coalesce((SELECT old.state FROM requests old WHERE old.win = ?2 AND old.key = r.key), -1)"

func (v *View) readGaps(c sqldb.Conn) *gaps {
	if v.gaps != nil {
		return v.gaps
	}
	g := &gaps{mayHideAnyPage: v.hasDrops && v.isBeforePruned, suspectListings: map[int64]bool{}}
	if v.hasDrops {
		g.addDrops(c, v.win, v.before)
	}
	c.SQL(`SELECT r.parent FROM requests r INDEXED BY requests_failed
		WHERE r.win = ?1 AND r.state = :failed AND r.parent <> 0 AND ` + stateBefore + " = -1").
		Int64(v.win).Int64(v.before).Each(func(r *sqldb.Row) { g.suspectListings[r.Int64()] = true })
	if c.Err() == nil { // otherwise the transaction may be tried again
		v.gaps = g
	}
	return g
}

// addDrops reads the whole window, since no index has the dropped requests.
func (g *gaps) addDrops(c sqldb.Conn, win, before int64) {
	var parents []int64
	addParent := func(id int64) {
		if !g.suspectListings[id] {
			g.suspectListings[id], parents = true, append(parents, id)
		}
	}
	c.SQL("SELECT r.parent, r.sweep = 0 AND " + stateBefore + " = -1 FROM requests r NOT INDEXED WHERE " + inCrawl("r.id") + `
		AND r.id > (SELECT first_place FROM windows WHERE id = ?1) AND r.win + 0 = ?1 AND r.state + 0 = :dropped
		AND (r.sweep <> 0 OR ` + stateBefore + " <> :dropped)").Int64(win).Int64(before).While(func(r *sqldb.Row) bool {
		addParent(r.Int64())
		if isNewLink := r.Bool(); !isNewLink {
			g.mayHideAnyPage = true
		}
		return !g.mayHideAnyPage
	})
	c.Wait()
	for len(parents) > 0 && !g.mayHideAnyPage { // go up through new pages, to those that the window before had
		pages := parents
		parents = nil
		c.SQL("SELECT r.parent FROM requests r WHERE r.id = ANY(?1) AND " + stateBefore + " = -1").
			Int64s(pages).Int64(before).Each(func(r *sqldb.Row) { addParent(r.Int64()) })
	}
}
