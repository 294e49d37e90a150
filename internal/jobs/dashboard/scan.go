package dashboard

import (
	"fmt"
	"time"
)

const (
	pageSize = 50
	// previewSize is how many rows a preview shows as examples.
	previewSize = 10
)

// scanTime is how long one request may spend on a search. Tests make it zero.
var scanTime = 120 * time.Millisecond

// source is a long list that is read in short steps.
type source[T any] struct {
	// step returns the rows that follow a cursor, which is 0 at first. Next is 0 at the end. Fraction is how far it has come.
	step func(cursor int64) (rows []T, next int64, fraction float64, err error)
	// cursorAt returns the cursor for a step that begins with a row.
	cursorAt func(T) int64
	matches  func(T) bool
}

// progress is the data of the template "progress". At most one of its links is set.
type progress struct {
	// Found counts the matches of this page so far. A long search takes several HTTP requests, and counts on through them.
	Found int64
	// Continue is the query with which an unfinished search goes on. Percent of the list has been searched.
	Continue string
	Percent  int
	// Next is the query of the next page.
	Next string
}

// page finds a page of matches, or as many as it has time for.
func (s source[T]) page(r request) ([]T, progress, error) { return s.scan(r, pageSize, false) }

// preview counts the matches, as far as it has time for, and returns the first few. With the parameter "list", it is page.
func (s source[T]) preview(r request) ([]T, progress, error) {
	if r.Params.Has("list") {
		return s.page(r)
	}
	return s.scan(r, previewSize, true)
}

// previewLinks lead from a preview to the list of all that it has counted, and back. Listing says that a page is that list.
type previewLinks struct {
	All, Back string
	Listing   bool
}

func previewLinksOf(r request) previewLinks {
	return previewLinks{All: r.restartQuery("list", "all"), Back: r.restartQuery("list", ""), Listing: r.Params.Has("list")}
}

func (s source[T]) scan(r request, limit int64, countsAll bool) (found []T, p progress, _ error) {
	p.Found = r.number("found")
	for cursor, deadline := r.number("from"), time.Now().Add(scanTime); ; {
		rows, next, fraction, err := s.step(cursor)
		if err != nil {
			return nil, p, err
		}
		for _, row := range rows {
			switch {
			case !s.matches(row):
				continue
			case p.Found < limit:
				found = append(found, row)
			case !countsAll:
				p.Next = r.query("from", fmt.Sprint(s.cursorAt(row)), "found", "")
				return found, p, nil
			}
			p.Found++
		}
		if cursor = next; cursor == 0 {
			return found, p, nil
		}
		if time.Now().After(deadline) {
			p.Continue, p.Percent = r.query("from", fmt.Sprint(cursor), "found", fmt.Sprint(p.Found)), int(100*fraction)
			return found, p, nil
		}
	}
}

// paging is the data of the template "paging", for a list that is in memory.
type paging struct {
	First, Last, Total int64
	Previous, Next     string
}

// pageOf returns the part of a list that a request's parameter of that name asks for.
func pageOf[T any](r request, name string, all []T, size int64) ([]T, paging) {
	total := int64(len(all))
	from := min(r.number(name), total)
	p := paging{First: from + 1, Last: min(from+size, total), Total: total}
	if from > 0 {
		p.Previous = r.query(name, fmt.Sprint(max(from-size, 0)))
	}
	if p.Last < total {
		p.Next = r.query(name, fmt.Sprint(p.Last))
	}
	return all[from:p.Last], p
}
