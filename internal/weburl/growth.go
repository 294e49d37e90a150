package weburl

import (
	"regexp"
	"slices"
	"strconv"
	"time"
)

// A large directory fills the queue as fast as a trap does, so size proves nothing. Growth looks for three signs instead.
const (
	// A chain is a pattern whose pages lead ever deeper, to more of its pages and to little else. Each new depth is one sign.
	// Counting starts at chainDepth, so that the pages of a shallow site cost nothing.
	chainLinks, chainDepth = 200, 20
	// A calendar leads from each year to the next, for calendarYears in a row, beginning calendarLead years from now or later.
	calendarYears, calendarLead = 10, 5
	// Facets are links that each combine their page's query with one more of the same few filters. The tabs of a
	// product's page do so too, so there must be facetChoices such filters, or facetWidth of them must vary in one URL.
	facetLinks, facetChoices, facetWidth = 1000, 10, 4
)

// These bound the memory and the time that Growth takes.
const (
	maxSuspects      = 256 // for each sign
	maxPatternLength = 500
	maxKnownFilters  = 512 // for each suspect
	maxFiltersInURL  = 64
)

// Growth finds the URL patterns that keep growing a crawl's queue. The zero value is ready for use.
type Growth struct{ chains, calendars, facets, pathFacets suspects }

// Discovery is what one page added to a crawl.
type Discovery struct {
	Page         URL
	Depth, Items int
	// Links are only those that were new to the queue.
	Links    []URL
	ThisYear int
}

// Observe takes in a page, and returns the patterns that it shows to be growing. It seldom returns one twice.
func (g *Growth) Observe(d Discovery) []Pattern {
	return slices.Concat(g.observeChain(d), g.observeCalendar(d), g.observeFacets(d), g.observePathFacets(d))
}

// suspect is the evidence about one pattern.
type suspect struct {
	// signs counts the links that look like a trap, and ordinary the links and items that look like a real site.
	signs, ordinary int
	reported        bool

	depth   int             // the greatest depth that a chain has reached
	year    int             // the latest year that a calendar has reached
	filters map[uint32]bool // the hashes of the filters that facets have added; true for those added more than once
	reused  int             // how many of filters are true
	widest  int             // the most filters that a facet has had
	common  []string        // the filters, or the first segments, that all the facets have
	lengths map[uint32]int  // by the hash of a segment, the length of the paths that it was added to
}

// reportAt reports whether the evidence has now become enough, for the first time.
func (s *suspect) reportAt(signs int) bool {
	enough := !s.reported && s.signs >= signs && s.signs >= 2*s.ordinary
	s.reported = s.reported || enough
	return enough
}

type suspects map[Pattern]*suspect

// track returns the evidence about p. When there is no room for it, every other suspect loses a sign, and those that have
// none left are forgotten. A pattern that keeps growing outlasts any number that appear only now and then.
func (all *suspects) track(p Pattern) *suspect {
	if s := (*all)[p]; s != nil {
		return s
	}
	if *all == nil {
		*all = suspects{}
	}
	if len(*all) == maxSuspects {
		for other, s := range *all {
			if s.signs--; s.signs <= 0 {
				delete(*all, other)
			}
		}
	}
	s := &suspect{}
	if len(*all) < maxSuspects && len(p) <= maxPatternLength {
		(*all)[p] = s
	}
	return s
}

func (all suspects) addOrdinary(p Pattern, n int) {
	if s := all[p]; s != nil {
		s.ordinary += n
	}
}

func (g *Growth) observeChain(d Discovery) []Pattern {
	if d.Depth < chainDepth || len(d.Links) == 0 {
		return nil
	}
	page, same := patternOf(d.Page), 0
	for _, link := range d.Links {
		if p := patternOf(link); p == page {
			same++
		} else {
			g.chains.addOrdinary(p, 1) // a listing leads to these pages, even if they also lead to each other
		}
	}
	if same == 0 {
		return nil
	}
	s := g.chains.track(page)
	if d.Depth > s.depth {
		s.signs, s.depth = s.signs+1, d.Depth
	}
	s.ordinary += len(d.Links) - same + max(d.Items-1, 0) // many spiders make one item of any page
	if s.reportAt(chainLinks) {
		return []Pattern{page}
	}
	return nil
}

// datedURL finds a year that a month follows; a year that follows a day and a month, or a word for year; or a Unix time.
var datedURL = regexp.MustCompile(`(?i)\D(2\d{3})(?:[-/_.](?:0?[1-9]|1[0-2])(?:\D|$)|(?:0[1-9]|1[0-2])(?:\d\d)?(?:\D|$)|` +
	`[-/_.](?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))|(?:\D\d\d?[-.]\d\d?[-.]|(?:year|yr|[?&]y)[=/])(2\d{3})(?:\D|$)|` +
	`=(\d{10})(?:&|$)`)

// yearOf returns the year of the date in u, or 0.
func yearOf(u URL) int {
	text := u.PathAndQuery()
	if !hasYearDigits(text) {
		return 0
	}
	match := datedURL.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	n, _ := strconv.ParseInt(match[1]+match[2]+match[3], 10, 64) // one of them is a short number, and the others are empty
	if match[3] != "" {
		return time.Unix(n, 0).UTC().Year()
	}
	return int(n)
}

// hasYearDigits spares most URLs the regular expression.
func hasYearDigits(text string) bool {
	for i := 1; i < len(text); i++ {
		n := lengthWhile(text[i:], isDigit)
		if n == 10 || n >= 4 && text[i] == '2' {
			return true
		}
		i += n
	}
	return false
}

func (g *Growth) observeCalendar(d Discovery) (growing []Pattern) {
	if len(d.Links) == 0 {
		return nil
	}
	year := yearOf(d.Page)
	if year < d.ThisYear+calendarLead {
		return nil
	}
	for _, link := range d.Links {
		if yearOf(link) != year+1 {
			continue
		}
		p := patternOf(link)
		s := g.calendars.track(p)
		if s.year == year {
			s.signs++
		} else if s.year < year {
			s.signs = 1
		}
		s.year = max(s.year, year+1)
		if s.reportAt(calendarYears) {
			growing = append(growing, p)
		}
	}
	return growing
}
