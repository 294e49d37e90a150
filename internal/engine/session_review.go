package engine

import (
	"fmt"
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/secret"
)

// A request that is asked to log in may have met a session that had expired, may be for another
// account, or may have ended the session itself, as a logout link does. It is told apart in three steps:
//
//  1. The crawl logs in again, and sends the request alone. After an expiry, that gets the page.
//  2. If it does not, the session is checked on pages that were fetched before (see canaries).
//     If the session is alive, the page is not for this account, and fails.
//  3. If the session is dead, the request is a suspect, and goes back to step 1. Since a session can
//     expire at any moment, only a request that is a suspect several times in a row is taken for a logout link.
const (
	maxSuspicions = 3
	// maxWeakSuspicions is enough for a URL that looks like a logout link. It is also the limit if the session
	// cannot be checked, since further logins would show nothing more.
	maxWeakSuspicions = 2
)

const logoutReason = "it logs the crawl out"

// needsCheck reports whether what becomes of an attempt depends on whether the session is still alive.
func (s *session) needsCheck(a *attempt) bool {
	o, r := a.outcome, a.request
	switch {
	case !s.covers(r) || !a.session.began.Equal(s.began):
		return false
	case isForbidden(r): // some sites say so to anyone who is not logged in
		return true
	case !a.session.alone || !a.wasServed():
		return false
	}
	return o.LoggedOut || a.clearedSession || looksLikeLogout(a.url) || r.State == crawl.Pending && s.logouts.isWatched(r)
}

func isForbidden(r *crawl.Request) bool {
	return r.State == crawl.Failed && r.Status == http.StatusForbidden
}

// review returns an attempt's outcome as the session has it. Its error is a reason to stop the run.
// State is that of the session after the attempt, if it was checked.
func (s *session) review(a *attempt, state sessionState) (_ *crawl.Outcome, fatal error) {
	o, r := a.outcome, a.request
	switch {
	case s.policy.Login == nil:
		return o, nil
	case !a.session.began.Equal(s.began) && (o.LoggedOut || s.covers(r) && a.wasServed()):
		// The session ended while the request was in flight. Whatever came may be what the site shows to anyone.
		return s.repeat(a), nil
	case state == sessionCheckAbandoned:
		return s.repeatInNewSession(a), nil
	case !a.session.alone && (o.LoggedOut || a.clearedSession || state == sessionDead):
		return s.logInAgain(a)
	case !a.session.awaitedLogin && isForbidden(r) && len(s.canaries.all) == 0: // nothing shows that the session was ever alive
		return s.logInAgain(a)
	case state == sessionAlive && o.LoggedOut:
		return s.forbid(a), nil
	case state == sessionDead || o.LoggedOut:
		return s.suspect(a, state)
	case state == sessionUnknown && looksLikeLogout(a.url):
		if a.clearedSession || r.State == crawl.Pending { // a page that is merely about logging out would do neither
			return s.suspect(a, state)
		}
		defer s.end(o) // the page may be innocent, so it is kept, but the session is no longer to be trusted
	}
	s.accept(a)
	return o, nil
}

// accept learns from an attempt whose outcome stands.
func (s *session) accept(a *attempt) {
	r := a.request
	if r.Hop != nil {
		r.Hop.Chain.Session = a.session.began.UnixMicro()
	}
	if a.clearedSession {
		s.logouts.ignoreCookies(a.clearedCookies)
	}
	if r.State != crawl.Pending {
		s.logouts.acquit(r)
	}
	if r.State == crawl.Done && a.session.began.Equal(s.began) {
		s.pages++
		if a.session.awaitedLogin || s.pages >= pagesToVerify {
			s.unverifiedLogins = 0
		}
		if a.kind == pageTask && s.covers(r) && !looksLikeLogout(a.url) {
			s.canaries.add(r, a.session.awaitedLogin)
		}
	}
}

// repeat discards what an attempt brought. Its request starts again from its own URL, and has spent no attempt.
func (s *session) repeat(a *attempt) *crawl.Outcome {
	r := a.request
	r.Attempts, r.NotBefore = a.session.attempts, time.Time{}
	r.Category, r.Reason = "", crawl.Reason{Wait: crawl.WaitForLogin}
	o := resetRedirects(released(r))
	o.Cookies, o.AddToScope = a.outcome.Cookies, a.outcome.AddToScope
	return o
}

func (s *session) repeatInNewSession(a *attempt) *crawl.Outcome {
	o := s.repeat(a)
	s.end(o)
	return o
}

// logInAgain is repeatInNewSession, unless the logins so far have let nothing in.
func (s *session) logInAgain(a *attempt) (_ *crawl.Outcome, fatal error) {
	askedAgain := a.session.firstAfterLogin && a.session.awaitedLogin && a.outcome.LoggedOut
	if askedAgain && a.nothingFetched || s.unverifiedLogins > maxUnverifiedLogins {
		const problem = "the login seemed to work, but %s still asks for one; check the login's fields, and give it a success selector"
		return s.repeat(a), fmt.Errorf(problem, a.request.URL)
	}
	return s.repeatInNewSession(a), nil
}

// forbid fails a request that asks to log in whatever the session.
func (s *session) forbid(a *attempt) *crawl.Outcome {
	r, cookies := a.request, s.repeat(a).Cookies
	s.logouts.acquit(r)
	r.Attempts++ // the attempt before this one was no victim of an expired session either
	o := resetRedirects(s.policy.failed(r, crawl.HTTP, "it asks to log in, even right after a login", false))
	o.Cookies = cookies
	return o
}

// suspect deals with a request that was sent alone, and after which the session is dead or may be.
func (s *session) suspect(a *attempt, state sessionState) (*crawl.Outcome, error) {
	r, named := a.request, looksLikeLogout(a.url)
	limit := maxSuspicions
	if named || state != sessionDead {
		limit = maxWeakSuspicions
	}
	if s.loginIneffective || s.unverifiedLogins > maxUnverifiedLogins || s.logouts.suspect(r) < limit {
		return s.logInAgain(a)
	}
	if !named && state != sessionDead {
		o := s.forbid(a)
		s.end(o)
		return o, nil
	}
	s.policy.Log.Warn("a link logs the crawl out, so it is not followed again; add it to the scope's exclude",
		"url", secret.Mask("", string(a.url)))
	s.logouts.acquit(r)
	cookies := s.repeatInNewSession(a).Cookies
	o := resetRedirects(dropped(r, logoutReason))
	if pattern, isNew := s.logouts.convict(a.url); isNew {
		cookies = append(cookies, sessionCookie(logoutKeyPrefix+pattern.String(), pattern.String(), time.Now()))
	}
	o.Cookies = cookies
	return o, nil
}
