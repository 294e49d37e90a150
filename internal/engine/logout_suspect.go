package engine

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// A session can expire at any moment, so a request is accused of ending it only when that has happened several times.
// Then comes a control: the next session gets as many requests, all for canaries. If it survives them, the request is to blame.
const (
	maxSuspicions = 3
	// maxWeakSuspicions is enough for a URL that looks like a logout link. It is also the limit if the session
	// cannot be checked, since further logins would show nothing more.
	maxWeakSuspicions = 2
	maxControlChecks  = 10
)

const logoutReason = "it logs the crawl out"

// logoutSuspect is a request that was sent alone, and after which the session was dead or may have been.
type logoutSuspect struct {
	times int
	// url is the request's own or that of one of its redirects, whichever was last sent.
	url weburl.URL
	// survived is the last of its URLs after which the session was alive. That one needs no further check.
	survived weburl.URL
	// checks is how many checks the control has to survive.
	checks int
	// cleared says that the login after the request found the session still alive.
	cleared bool
	verdict logoutVerdict
}

type logoutVerdict int

const (
	undecided logoutVerdict = iota
	logsOut
	sessionsTooShort
)

// suspect returns the outcome of an attempt that may have ended the session. Its error is a reason to stop the run.
func (s *session) suspect(a *attempt, state sessionState) (*crawl.Outcome, error) {
	if s.loginIneffective || s.unverifiedLogins > maxUnverifiedLogins {
		return s.logInAgain(a)
	}
	suspect, named := s.suspects[a.request.ID], looksLikeLogout(a.url)
	if suspect == nil {
		suspect = &logoutSuspect{}
		s.suspects[a.request.ID] = suspect
	}
	suspect.times++
	suspect.url, suspect.checks = a.url, min(a.session.sentBefore+2, maxControlChecks) // the two are the request and its check
	limit := maxSuspicions
	if named || state != sessionDead || s.unverifiedLogins >= maxUnverifiedLogins { // the control also verifies the login
		limit = maxWeakSuspicions
	}
	switch {
	case suspect.times < limit:
		return s.logInAgain(a)
	case !named && state != sessionDead:
		o := s.forbid(a)
		s.end(o)
		return o, nil
	}
	s.accused = suspect
	return s.repeatInNewSession(a), nil
}

// judgeAccused gives the verdict on the accused request, if there is one, by a login's control. What it learns goes into o.
func (s *session) judgeAccused(e loginEnded, o *crawl.Outcome) {
	accused := s.accused
	s.accused = nil
	if e.state == sessionDead && !s.loginIneffective {
		s.end(o)
	}
	switch {
	case accused == nil || e.skipped || s.loginIneffective || e.state == sessionCheckAbandoned:
	case e.state == sessionDead:
		accused.verdict = sessionsTooShort
	default:
		accused.verdict = logsOut
		pattern, isNew := s.logouts.convict(accused.url)
		if isNew {
			o.Cookies = append(o.Cookies, sessionCookie(logoutKeyPrefix+pattern.String(), pattern.String(), time.Now()))
		}
		s.policy.Log.Warn("a link logs the crawl out, so it is not followed again; add it to the scope's exclude",
			"url", secret.Mask("", string(accused.url)), "dropping", secret.Mask("", pattern.String()))
	}
}

// sentence returns the outcome of a suspect that has its verdict.
func (s *session) sentence(r *crawl.Request) *crawl.Outcome {
	verdict := s.suspects[r.ID].verdict
	delete(s.suspects, r.ID)
	if verdict == logsOut {
		return resetRedirects(dropped(r, logoutReason))
	}
	const reason = "the session ends each time before this page is served, and the site's sessions are too short to tell why"
	return resetRedirects(s.policy.failed(r, crawl.HTTP, reason, false))
}
