package engine

import (
	"net/http"
	"path"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// expirySign says how much an outcome, although it asks for no login, looks like a site's answer to a guest.
type expirySign int

const (
	noSign expirySign = iota
	// faintSign is a redirect to an unrelated page, as from /orders/5 to /expired.
	faintSign
	// vagueSign is a 404, or a redirect out of scope.
	vagueSign
	// clearSign is a 403, a redirect up to the home page, the login page, or whatever a guest is known to get.
	clearSign
)

// expirySigns decides which outcomes call for a check of the session. It belongs to the loop.
type expirySigns struct {
	// guestAnswer is what a guest last got for a private page.
	guestAnswer answer
	// harmless counts the faint and the vague signs since the session was last found dead.
	harmless [clearSign]int
}

func (e *expirySigns) of(a *attempt, login Login) expirySign {
	r, guest := a.request, e.guestAnswer
	from, to := a.url.Path(), targetURL(r).Path()
	switch {
	case r.State == crawl.Done && login.IsLoginURL(a.url), r.State == crawl.Failed && r.Status == http.StatusForbidden:
		return clearSign
	case r.State == crawl.Done:
		return noSign
	case guest.kind == pageRefused && guest.status == r.Status && (!a.wasRedirected() || guest.to == withoutQuery(targetURL(r))):
		return clearSign
	case r.State == crawl.Failed && r.Gone(), r.State == crawl.Dropped && len(a.outcome.OutOfScope) > 0:
		return vagueSign
	case !a.wasRedirected() || to == from:
		return noSign
	case strings.HasPrefix(from, to):
		return clearSign
	case !strings.Contains(to, path.Base(from)):
		return faintSign
	}
	return noSign
}

// callsForCheck counts a sign. Some crawls get thousands of the weaker ones, so in time only a sample of those is checked.
func (e *expirySigns) callsForCheck(sign expirySign) bool {
	const checkFirst, thenEvery = 50, 10
	if sign == noSign || sign == clearSign {
		return sign == clearSign
	}
	e.harmless[sign]++
	return e.harmless[sign] <= checkFirst || e.harmless[sign]%thenEvery == 0
}

func (e *expirySigns) learn(check sessionCheck) {
	if check.state == sessionDead {
		clear(e.harmless[:])
	} else if check.canary != nil {
		e.guestAnswer = check.guestAnswer
	}
}
