package crawl

import "time"

// Cookie is one Set-Cookie header. The store keeps it so that a later run, or a peer, can replay it into its cookie jar.
type Cookie struct {
	Site  string    // the registrable domain; cookies are loaded one site at a time
	Key   string    // a later cookie with the same key replaces this one
	URL   string    // the origin and path of the response that set the cookie
	Line  string    // the header's value, or an equivalent
	SetAt time.Time // of two with the same key, the later stands
}

// LoginCookieSite is the site under which the engine keeps its records of logins. They are never evicted.
const LoginCookieSite = "login"

// ScrapyCookieSite is the site of all the cookies of a Scrapy spider. They have no URL, and their line is the add-on's JSON.
const ScrapyCookieSite = "scrapy"

// removalLine has neither a name nor a value, so it is no cookie's line.
const removalLine = "="

// Removal returns the record that c was deleted or evicted. It stands against c, but not against a cookie that is set later.
// The store keeps it for a while, to tell peers, and because the page that set c may have yet to commit.
func (c Cookie) Removal() Cookie {
	c.Line, c.SetAt = removalLine, c.SetAt.Add(time.Microsecond)
	return c
}

// IsRemoval reports whether c came from [Cookie.Removal].
func (c Cookie) IsRemoval() bool { return c.Line == removalLine }

// Robots is an origin's robots.txt. An empty body allows everything.
type Robots struct {
	Origin    string
	Body      []byte
	FetchedAt time.Time
}
