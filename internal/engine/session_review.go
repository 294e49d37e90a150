package engine

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// A request that is asked to log in may have met a session that had expired, may be for another
// account, or may have ended the session itself, as a logout link does. It is told apart in three steps:
//
//  1. The crawl logs in again, and sends the request alone. After an expiry, that gets the page.
//  2. If it does not, the session is checked on pages that were fetched before (see canaries).
//     If the session is alive, the page is not for this account, and fails.
//  3. If the session is dead, the request is a suspect, and goes back to step 1. logout_suspect.go has what becomes of it.

// needsCheck reports whether what becomes of an attempt depends on whether the session is still alive.
func (s *session) needsCheck(a *attempt) bool {
	o, r, suspect := a.outcome, a.request, s.suspects[a.request.ID]
	switch {
	case !s.covers(r) || !a.session.began.Equal(s.began) || !a.wasServed():
		return false
	case o.LoggedOut:
		return a.session.alone
	case a.session.alone && (a.clearedSession || looksLikeLogout(a.url)),
		a.session.alone && suspect != nil && suspect.survived != a.url && a.wasRedirected():
		return true
	}
	// The rest are other ways in which sites answer a guest.
	switch to := targetURL(r); {
	case isForbidden(r), s.policy.Login.IsLoginURL(a.url) && r.State == crawl.Done:
		return true
	case a.wasRedirected() && to.Path() != a.url.Path() && strings.HasPrefix(a.url.Path(), to.Path()): // as to the home page
		return true
	case r.State == crawl.Failed && r.Gone(), len(o.OutOfScope) > 0 && r.State == crawl.Dropped:
		// A 404, or a redirect out of scope, may be that too. But some crawls get thousands, so in time only a sample is checked.
		const checkFirst, thenEvery = 50, 10
		s.vagueSigns++
		return s.vagueSigns <= checkFirst || s.vagueSigns%thenEvery == 0
	}
	return false
}

func isForbidden(r *crawl.Request) bool {
	return r.State == crawl.Failed && r.Status == http.StatusForbidden
}

// review returns an attempt's outcome as the session has it. Its error is a reason to stop the run.
// State is that of the session after the attempt, if it was checked.
func (s *session) review(a *attempt, state sessionState) (_ *crawl.Outcome, fatal error) {
	o, r := a.outcome, a.request
	if s.policy.Login == nil {
		return o, nil
	}
	switch suspect := s.suspects[r.ID]; {
	case state == sessionUnknown && suspect != nil && suspect.cleared:
		state = sessionAlive
	case state == sessionDead:
		s.vagueSigns, s.canaries.saidDead = 0, true
	case state == sessionAlive:
		s.unverifiedLogins = 0
		if suspect != nil {
			suspect.survived = a.url
		}
	}
	if state != sessionNotChecked {
		s.sent++
	}
	switch {
	case !a.session.began.Equal(s.began) && (o.LoggedOut || s.covers(r) && a.wasServed()):
		// The session ended while the request was in flight. Whatever came may be what the site shows to anyone.
		return s.repeat(a), nil
	case state == sessionCheckAbandoned:
		return s.repeatInNewSession(a), nil
	case !a.session.alone && (o.LoggedOut || a.clearedSession || state == sessionDead):
		return s.logInAgain(a)
	case state == sessionAlive && o.LoggedOut:
		return s.forbid(a), nil
	case state == sessionDead || o.LoggedOut:
		return s.suspect(a, state)
	case state == sessionUnknown && looksLikeLogout(a.url):
		if a.clearedSession || r.State == crawl.Pending { // a page that is merely about logging out would do neither
			return s.suspect(a, state)
		}
		s.accept(a) // the page may be innocent, so it is kept, but the session is no longer to be trusted
		s.end(o)
		return o, nil
	case state == sessionUnknown && s.loginWillTell(a):
		return s.logInAgain(a)
	}
	s.accept(a)
	return o, nil
}

// loginWillTell reports whether to log in because no canary could tell if the session is alive. A run that has just resumed has
// no canaries, for example. If the same answers keep coming after such logins, they are taken as they are.
func (s *session) loginWillTell(a *attempt) bool {
	const maxNeedlessLogins = 3
	if a.session.alone && a.session.firstAfterLogin {
		s.needlessLogins++
		return false
	}
	return s.needlessLogins < maxNeedlessLogins && s.unverifiedLogins <= 1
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
		delete(s.suspects, r.ID)
	}
	if r.State == crawl.Done && a.session.began.Equal(s.began) {
		s.pages++
		if a.session.awaitedLogin || s.pages >= pagesToVerify {
			s.unverifiedLogins = 0
		}
		s.logouts.noteInnocent(a.url)
		if a.kind == pageTask && s.covers(r) && !looksLikeLogout(a.url) && !s.policy.Login.IsLoginURL(a.url) {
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
	delete(s.suspects, r.ID)
	r.Attempts++ // the attempt before this one was no victim of an expired session either
	o := resetRedirects(s.policy.failed(r, crawl.HTTP, "it asks to log in, even right after a login", false))
	o.Cookies = cookies
	return o
}
