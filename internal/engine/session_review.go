package engine

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// A request that is asked to log in may have met a session that had expired, may be for another
// account, or may have ended the session itself, as a logout link does. It is told apart in three steps:
//
//  1. The crawl logs in again, and sends the request alone. After an expiry, that gets the page.
//  2. If it does not, the session is checked on pages that were fetched before (see session_check.go).
//     If the session is alive, the page is not for this account, and fails.
//  3. If the session is dead, the request may be a logout link, and goes back to step 1 (see logout_detect.go).
//
// Some answers, such as a 403, only hint that the session has ended. After those it is checked first (see session_signs.go).

// checkFor returns the kind of task that has to follow an attempt before its outcome can be reviewed, if any has to.
func (s *session) checkFor(a *attempt) (kind taskKind, needed bool) {
	switch {
	case !s.covers(a.request) || !a.wasServed():
		return 0, false
	case s.endedDuring(a):
		// The page may work only once, so it is not repeated if the session was still alive when it was served.
		// A script's requests cannot be checked.
		return guestCheckTask, s.gotOrdinaryPage(a) && a.kind != renderTask
	case a.outcome.LoggedOut:
		return sessionCheckTask, a.session.alone
	case a.session.alone && a.mayHaveLoggedOut():
		return sessionCheckTask, true
	}
	if history := s.histories[a.request.ID]; history != nil && a.session.alone && a.wasRedirected() {
		if slices.Contains(history.memberRedirects, redirectOf(a)) {
			return 0, false // a short session has no requests to spare
		} else if history.suspicions > 0 {
			return sessionCheckTask, true
		}
	}
	return sessionCheckTask, s.signs.callsForCheck(s.signs.of(a, s.policy.Login))
}

// endedDuring reports whether the session in which an attempt was sent is over.
func (s *session) endedDuring(a *attempt) bool { return !a.session.began.Equal(s.began) }

// gotOrdinaryPage reports whether an attempt brought a page that has nothing to do with logging in or out.
func (s *session) gotOrdinaryPage(a *attempt) bool {
	return a.request.State == crawl.Done && !a.mayHaveLoggedOut() && !s.policy.Login.IsLoginURL(a.url)
}

// review returns an attempt's outcome, or another if the session casts doubt on it. Its error is a reason to stop the run.
func (s *session) review(a *attempt, check sessionCheck) (_ *crawl.Outcome, fatal error) {
	o := a.outcome
	switch {
	case s.policy.Login == nil:
		return o, nil
	case s.endedDuring(a):
		servedInSession := s.gotOrdinaryPage(a) && check.state == sessionAlive
		if o.LoggedOut || s.covers(a.request) && a.wasServed() && !servedInSession {
			return s.repeat(a), nil // whatever came may be what the site shows to anyone
		}
		return s.accept(a), nil
	}
	s.learn(a, check)
	switch {
	case check.state == sessionCheckAbandoned:
		return s.repeatInNewSession(a), nil
	case a.session.alone:
		return s.reviewAlone(a, check)
	case o.LoggedOut || a.deletedSessionCookie || check.state == sessionDead: // any request in flight may be to blame
		return s.logInAgain(a)
	}
	return s.acceptUnlessInDoubt(a, check)
}

// reviewAlone is review for a request that was the only one in flight, and so may be to blame if the session is dead.
func (s *session) reviewAlone(a *attempt, check sessionCheck) (_ *crawl.Outcome, fatal error) {
	if history := s.histories[a.request.ID]; check.state == sessionUnknown && history != nil && history.falseAlarm {
		check.state = sessionAlive
	}
	switch {
	case a.outcome.LoggedOut && check.state == sessionAlive:
		return s.failForbidden(a), nil
	case a.outcome.LoggedOut || check.state == sessionDead:
		return s.reviewPossibleLogout(a, check.state)
	case check.state != sessionUnknown || !looksLikeLogout(a.url):
		return s.acceptUnlessInDoubt(a, check)
	case a.deletedSessionCookie || a.request.State == crawl.Pending: // a page that is merely about logging out would do neither
		return s.reviewPossibleLogout(a, check.state)
	}
	o := s.accept(a) // the page may be harmless, so it is kept, but the session is no longer to be trusted
	s.end(o)
	return o, nil
}

// learn takes in what a check has found out about the current session.
func (s *session) learn(a *attempt, check sessionCheck) {
	if check.state == sessionNotChecked {
		return
	}
	s.sent++
	s.signs.learn(check)
	s.foundDead = s.foundDead || check.state == sessionDead
	if check.state == sessionAlive {
		s.unverifiedLogins = 0
		s.canaries.prefer(check.canary)
		if a.session.alone && a.wasRedirected() {
			history := s.history(a.request)
			history.memberRedirects = append(history.memberRedirects, redirectOf(a))
		}
	}
}

// acceptUnlessInDoubt logs in if no canary could tell whether the session is alive. A run that has just resumed has no
// canaries, for example. If the same answers keep coming after such logins, they are taken as they are.
func (s *session) acceptUnlessInDoubt(a *attempt, check sessionCheck) (_ *crawl.Outcome, fatal error) {
	const maxNeedlessLogins = 3
	switch {
	case check.state != sessionUnknown:
	case s.signs.of(a, s.policy.Login) == faintSign && (check.anyServed || a.session.firstAfterLogin):
	case a.session.alone && a.session.firstAfterLogin:
		s.needlessLogins++
	case s.needlessLogins < maxNeedlessLogins && s.unverifiedLogins <= 1:
		return s.logInAgain(a)
	}
	return s.accept(a), nil
}

// accept lets an attempt's outcome stand, and learns from it.
func (s *session) accept(a *attempt) *crawl.Outcome {
	r := a.request
	if r.Hop != nil {
		r.Hop.Chain.Session = a.session.began.UnixMicro()
	}
	if a.deletedSessionCookie {
		s.logouts.ignoreCookies(a.deletedCookies)
		a.deletedSessionCookie = false
	}
	if r.State == crawl.Failed && r.Category == crawl.HTTP && r.Status/100 == 4 && s.covers(r) {
		s.explainRefusal(r)
	}
	if r.State != crawl.Pending {
		delete(s.histories, r.ID)
	}
	if r.State == crawl.Done && !s.endedDuring(a) {
		s.pages++
		if a.session.awaitedLogin || s.pages >= pagesToVerify {
			s.unverifiedLogins = 0
		}
		s.logouts.noteHarmless(a.url)
		if a.kind == pageTask && r.Target().Method == http.MethodGet && s.covers(r) && s.gotOrdinaryPage(a) {
			s.canaries.add(r, a.session.awaitedLogin)
		}
	}
	return a.outcome
}

// explainRefusal adds to the reason of a request that may have failed only because a session has ended.
func (s *session) explainRefusal(r *crawl.Request) {
	switch history := s.histories[r.ID]; {
	case s.anyEnded && mayRefuseToken(r.Status) && (r.Target().Method != http.MethodGet || hasTokenParam(targetURL(r))):
		r.Reason.Text += "; it may carry a token of a session that has ended"
	case history != nil && history.answerDiscarded:
		r.Reason.Text += "; it was sent again because the session had ended, and may work only once"
	}
}

// repeat discards what an attempt brought. Its request starts again from its own URL, and has spent no attempt.
func (s *session) repeat(a *attempt) *crawl.Outcome {
	r := a.request
	if r.State == crawl.Done || a.wasRedirected() || string(a.url) != r.URL {
		s.history(r).answerDiscarded = true
	}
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

// failForbidden fails a request that asks to log in whatever the session.
func (s *session) failForbidden(a *attempt) *crawl.Outcome {
	r, cookies := a.request, s.repeat(a).Cookies
	delete(s.histories, r.ID)
	r.Attempts++ // the attempt before this one was no victim of an expired session either
	o := resetRedirects(s.policy.failed(r, crawl.HTTP, "it asks to log in, even right after a login", false))
	o.Cookies = cookies
	return o
}
