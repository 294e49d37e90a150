package engine

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// A request that was sent alone, and after which the session was dead, may be a logout link. But a session can expire at any
// moment, so the request is sent again in a new session. When several sessions have ended in that way, a control experiment
// follows: the next login sends as many requests, all for canaries. If its session survives them, the request is to blame.
// If not, the site's sessions are simply short.
const (
	maxSuspicions = 3
	// maxWeakSuspicions is enough for a URL that looks like a logout link. It is also the limit if the session
	// cannot be checked, since further logins would show nothing more.
	maxWeakSuspicions = 2
	maxControlChecks  = 10
)

const logoutReason = "it logs the crawl out"

// requestHistory is what a run remembers of a request that has met the end of a session, until the request is final.
type requestHistory struct {
	// answerDiscarded says that the request had got a page or a redirect before it was repeated.
	answerDiscarded bool
	// memberRedirects are those after which the session was alive, and which need no further check.
	memberRedirects []redirectStep
	// suspicions counts the sessions that were dead after the request, or may have been.
	suspicions int
	// falseAlarm says that the login after a suspicion found the session still alive.
	falseAlarm bool
	verdict    logoutVerdict
}

type redirectStep struct{ from, to weburl.URL }

func redirectOf(a *attempt) redirectStep { return redirectStep{a.url, targetURL(a.request)} }

type logoutVerdict int

const (
	undecided logoutVerdict = iota
	logsOut
	sessionsTooShort
)

// logoutControl is the control experiment that the next login is to make for a request.
type logoutControl struct {
	requestID int64
	// url is the request's own or that of one of its redirects, whichever was last sent.
	url weburl.URL
	// checks is how many checks the control has to survive.
	checks int
}

func (s *session) history(r *crawl.Request) *requestHistory {
	if s.histories[r.ID] == nil {
		s.histories[r.ID] = &requestHistory{}
	}
	return s.histories[r.ID]
}

// reviewPossibleLogout returns the outcome of an attempt that may have ended the session.
// Its error is a reason to stop the run.
func (s *session) reviewPossibleLogout(a *attempt, state sessionState) (*crawl.Outcome, error) {
	if s.loginIneffective || s.unverifiedLogins > maxUnverifiedLogins {
		return s.logInAgain(a)
	}
	history, named := s.history(a.request), looksLikeLogout(a.url)
	history.suspicions++
	limit := maxSuspicions
	if named || state != sessionDead || s.unverifiedLogins >= maxUnverifiedLogins { // the control also verifies the login
		limit = maxWeakSuspicions
	}
	switch {
	case history.suspicions < limit:
		return s.logInAgain(a)
	case !named && state != sessionDead: // nothing shows that it does more than ask for a login
		o := s.failForbidden(a)
		s.end(o)
		return o, nil
	}
	checks := min(a.session.sentBefore+2, maxControlChecks) // the two are the request and its check
	s.control = &logoutControl{a.request.ID, a.url, checks}
	return s.repeatInNewSession(a), nil
}

// applyControl turns the result of a login's control, if it made one, into a verdict. What must be stored is added to o.
func (s *session) applyControl(e loginEnded, o *crawl.Outcome) {
	control := s.control
	s.control = nil
	if control == nil || s.loginIneffective {
		return
	}
	if e.state == sessionDead {
		s.end(o)
	}
	switch history := s.histories[control.requestID]; {
	case history == nil: // it has been served meanwhile, after a peer's login
	case e.state == sessionDead:
		history.verdict = sessionsTooShort
	case e.state == sessionAlive, e.state == sessionUnknown && looksLikeLogout(control.url):
		history.verdict = logsOut
		s.learnLogout(control.url, o)
	}
}

// learnLogout warns of a logout link, and has o store the pattern by which similar links are dropped.
func (s *session) learnLogout(u weburl.URL, o *crawl.Outcome) {
	pattern, isNew := s.logouts.learn(u)
	if isNew {
		o.Cookies = append(o.Cookies, sessionCookie(logoutKeyPrefix+pattern.String(), pattern.String(), time.Now()))
	}
	s.policy.Log.Warn("a link logs the crawl out, so it is not followed again; add it to the scope's exclude",
		"url", secret.Mask("", string(u)), "dropping", secret.Mask("", pattern.String()))
}

// verdictOutcome returns the outcome of a request that has its verdict.
func (s *session) verdictOutcome(r *crawl.Request) *crawl.Outcome {
	verdict := s.histories[r.ID].verdict
	delete(s.histories, r.ID)
	if verdict == logsOut {
		return resetRedirects(dropped(r, logoutReason))
	}
	const reason = "the session ends each time that it is sent, and the site's sessions are too short to tell whether it logs out"
	return resetRedirects(s.policy.failed(r, crawl.HTTP, reason, false))
}
