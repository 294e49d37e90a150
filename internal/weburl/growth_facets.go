package weburl

import (
	"hash/crc32"
	"slices"
	"strings"
)

// observeFacets looks for facets in the query, as in /shop?colour=red&size=m&brand=acme.
func (g *Growth) observeFacets(d Discovery) []Pattern {
	path := withoutQuery(d.Page)
	if path == d.Page || len(d.Links) == 0 {
		return nil
	}
	page, filters, ordinary := patternOf(path), filtersOf(d.Page), max(d.Items-1, 0)
	var s *suspect
	for _, link := range d.Links {
		var combined []string
		if withoutQuery(link) == path {
			combined = filtersOf(link)
		}
		added, ok := addedFilter(filters, combined)
		if !ok {
			ordinary++
			continue
		}
		if s == nil {
			s = g.facets.track(page)
		}
		s.addFacet(added, combined)
	}
	g.facets.addOrdinary(page, ordinary)
	if s == nil || s.reused < facetChoices && s.widest-len(s.common) < facetWidth || !s.reportAt(facetLinks) {
		return nil
	}
	return []Pattern{page + "?" + Pattern(strings.Join(append(s.common, anyFilters), "&"))}
}

// addedFilter returns the filter that a link has and its page lacks, if there is just one and the link combines at least three.
func addedFilter(page, link []string) (added string, ok bool) {
	if len(link) < 3 || max(len(page), len(link)) > maxFiltersInURL {
		return "", false
	}
	for _, filter := range link {
		if !slices.Contains(page, filter) {
			if ok {
				return "", false
			}
			added, ok = filter, true
		}
	}
	if !ok && len(link) > len(page) { // the link has one of the page's filters twice
		return link[len(link)-1], true
	}
	return added, ok
}

// addFacet counts a link as a sign only if its added filter has been added before. The id of a product is new every time.
func (s *suspect) addFacet(added string, combined []string) {
	if s.filters == nil {
		s.filters = map[uint32]bool{}
		if len(strings.Join(combined, "&")) <= maxPatternLength {
			s.common = combined
		}
	}
	s.common = slices.DeleteFunc(slices.Clone(s.common), func(filter string) bool { return !slices.Contains(combined, filter) })
	s.widest = max(s.widest, len(combined))
	hash := crc32.ChecksumIEEE([]byte(added))
	reused, known := s.filters[hash]
	if known || len(s.filters) < maxKnownFilters {
		s.filters[hash] = known
	}
	if !known {
		s.ordinary++
		return
	}
	s.signs++
	if !reused {
		s.reused++
	}
}

// observePathFacets looks for facets in the path, as in /shop/red/large/acme/. A menu of relative links on every page grows
// in the same way. In a real tree of folders, a name keeps to its level; here the same names follow each other at every level.
func (g *Growth) observePathFacets(d Discovery) []Pattern {
	page := segmentsOf(d.Page)
	if len(page) == 0 || len(page) > maxFiltersInURL {
		return nil
	}
	folder := Pattern(d.Page.Origin() + "/" + page[0])
	var s *suspect
	ordinary := max(d.Items-1, 0)
	for _, link := range d.Links {
		if !strings.HasPrefix(string(link), string(folder)) {
			ordinary++
			continue
		}
		segments := segmentsOf(link)
		added, ok := addedSegment(page, segments)
		if !ok {
			ordinary++
			continue
		}
		if s == nil {
			s = g.pathFacets.track(folder)
		}
		if s.recurs(added, len(segments)) && s.recurs(page[len(page)-1], len(page)) {
			s.addPathFacet(segments)
		} else {
			ordinary++
		}
	}
	g.pathFacets.addOrdinary(folder, ordinary)
	if s == nil || !s.reportAt(facetLinks) {
		return nil
	}
	return []Pattern{Pattern(d.Page.Origin() + "/" + strings.Join(append(s.common, anySegments), "/"))}
}

// addedSegment returns the segment by which a link's path is longer than its page's. Numbers do not count, since real trees
// use the same ones at every level.
func addedSegment(page, link []string) (added string, ok bool) {
	if len(link) != len(page)+1 {
		return "", false
	}
	at := commonLength(page, link)
	return link[at], slices.Equal(page[at:], link[at+1:]) && lengthWhile(link[at], isDigit) < len(link[at])
}

func commonLength(a, b []string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// recurs notes a segment in a path of some length, and reports whether it has been seen in paths of different lengths.
func (s *suspect) recurs(segment string, length int) bool {
	const several = -1
	if s.lengths == nil {
		s.lengths = map[uint32]int{}
	}
	hash := crc32.ChecksumIEEE([]byte(segment))
	if before, known := s.lengths[hash]; known && before != length {
		s.lengths[hash] = several
	} else if !known && len(s.lengths) < maxKnownFilters {
		s.lengths[hash] = length
	}
	return s.lengths[hash] == several
}

func (s *suspect) addPathFacet(segments []string) {
	if len(strings.Join(segments, "/")) > maxPatternLength {
		return
	}
	if s.common == nil {
		s.common = segments
	}
	s.common = s.common[:commonLength(s.common, segments)]
	s.signs++
}
