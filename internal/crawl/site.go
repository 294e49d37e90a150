package crawl

import "time"

// Cookie is one Set-Cookie header, kept so that it can be played back into a jar.
type Cookie struct {
	Site  string // the registrable domain, by which cookies are loaded
	Key   string // a later cookie in the same slot replaces this one
	URL   string
	Line  string
	SetAt time.Time // strictly increasing within a site
}

// Robots is an origin's robots.txt. An empty body allows everything.
type Robots struct {
	Origin    string
	Body      []byte
	FetchedAt time.Time
}
