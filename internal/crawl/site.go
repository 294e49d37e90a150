package crawl

import "time"

// Cookie is one Set-Cookie header. The store keeps it so that a later run, or a peer, can replay it into its cookie jar.
type Cookie struct {
	Site  string    // the registrable domain; cookies are loaded one site at a time
	Key   string    // a later cookie with the same key replaces this one
	URL   string    // the origin and path of the response that set the cookie
	Line  string    // the header's value
	SetAt time.Time // strictly increasing within a site
}

// Robots is an origin's robots.txt. An empty body allows everything.
type Robots struct {
	Origin    string
	Body      []byte
	FetchedAt time.Time
}
