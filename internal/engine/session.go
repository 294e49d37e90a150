package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// What a crawl knows of its session is stored as cookies of a site that does not exist. So it is committed with the
// cookies that the login brought, outlives the run, and reaches the peers. These are their keys.
const (
	// loginTimeKey's time is that of the last login. Its line is empty.
	loginTimeKey = "login"
	// sessionEndedKey's time is that of the last login whose session is known to have ended.
	sessionEndedKey = "ended"
	// sessionCookiesKey's line has the names of the cookies that the last login set.
	sessionCookiesKey = "cookies"
	// storageKey's line has what a login by steps has left in the browser's storage.
	storageKey = "storage"
	// logoutKeyPrefix starts the key of each logoutPattern, which is its line.
	logoutKeyPrefix = "logout "
)

// A login that seems to work may not. It is verified when it gets a page that had asked for a login,
// or any pagesToVerify pages. One page would not do, since it may be public.
const (
	pagesToVerify = 10
	// maxUnverifiedLogins keeps a login that does not work from being tried until the account is locked.
	maxUnverifiedLogins = 3
)

// session decides when to log in, and which requests must be sent alone. It belongs to the loop.
// Without a [Login], it never asks for one and changes no outcome. Outcomes are reviewed in session_review.go.
type session struct {
	policy *policy
	work   context.Context // has ended if the requests in flight were abandoned

	began     time.Time // the time of the current session's login; zero if there is no session
	lastLogin time.Time // stays set when the session ends
	anyEnded  bool      // in this run or an earlier one
	pages     int       // fetched in the current session
	sent      int       // requests and checks in the current session
	// exclusive is the attempt that runs alone, or is waiting to. Nothing else may start meanwhile.
	exclusive *attempt

	unverifiedLogins int       // in a row
	failedLogins     int       // in a row, for want of a response or because the session ended at once
	retryAt          time.Time // after one of those
	// loginIneffective says that a check right after the last login found the crawl still logged out.
	loginIneffective bool

	canaries canaries
	logouts  logouts
	signs    expirySigns
	// foundDead says that the canaries have shown the session to be dead since the last login.
	foundDead bool
	// needlessLogins counts the logins that were made for a sign of an ended session, and after which the sign came again.
	needlessLogins int
	histories      map[int64]*requestHistory // by the id of the request
	control        *logoutControl
}

// sessionStamp is what the session was like when a request was sent.
type sessionStamp struct {
	began           time.Time
	alone           bool
	firstAfterLogin bool // no page had been fetched in the session yet
	awaitedLogin    bool // the request had been asked to log in before
	attempts        int  // the request's
	sentBefore      int  // requests and checks in the session
}

// restore continues the session of an earlier run.
func (s *session) restore(store Store) error {
	if s.policy.Login == nil {
		return nil
	}
	cookies, err := store.Cookies(crawl.LoginCookieSite)
	s.applyStored(cookies)
	if slices.ContainsFunc(cookies, func(c crawl.Cookie) bool { return c.Key == sessionEndedKey && c.SetAt.Equal(s.began) }) {
		s.began = time.Time{}
	}
	s.pages = 1 // the session may be old, so its first requests do not count as right after a login
	return err
}

// applyStored takes in what some cookies from the store say about the session.
func (s *session) applyStored(cookies []crawl.Cookie) {
	for _, c := range cookies {
		switch {
		case c.Site != crawl.LoginCookieSite:
		case c.Key == loginTimeKey && c.SetAt.After(s.lastLogin):
			s.began, s.lastLogin = c.SetAt, c.SetAt
		case c.Key == sessionEndedKey:
			s.anyEnded = true
		case c.Key == storageKey:
			s.policy.loginStorage.Store(&c.Line)
		case c.Key == sessionCookiesKey:
			s.logouts.sessionCookies = strings.Split(c.Line, ";")
		case strings.HasPrefix(c.Key, logoutKeyPrefix):
			s.logouts.add(splitQuery(c.Line))
		}
	}
}

func sessionCookie(key, line string, at time.Time) crawl.Cookie {
	return crawl.Cookie{Site: crawl.LoginCookieSite, Key: key, Line: line, SetAt: at}
}

func (s *session) needsLogin() bool { return s.policy.Login != nil && s.began.IsZero() }

// covers reports whether the session has any bearing on a request.
func (s *session) covers(r *crawl.Request) bool {
	login := s.policy.Login
	return login != nil && (r.Reason.Wait == crawl.WaitForLogin || login.Covers(weburl.URL(r.URL)) || login.Covers(targetURL(r)))
}

// outcomeUnsent returns the outcome of a request that must not be sent as it stands, or nil.
func (s *session) outcomeUnsent(r *crawl.Request) *crawl.Outcome {
	switch {
	case s.policy.Login == nil || s.needsLogin():
		return nil
	case r.Hop != nil && r.Hop.Chain.Session != s.began.UnixMicro():
		// The redirects may have been on their way to the login, which would now send them on to some other page.
		s.history(r).answerDiscarded = true
		return resetRedirects(released(r))
	case s.histories[r.ID] != nil && s.histories[r.ID].verdict != undecided:
		return s.verdictOutcome(r)
	case r.Sweep != 0 || !s.covers(r): // a user who retries a request wants it sent
	case s.logouts.isKnown(targetURL(r)):
		return dropped(r, logoutReason)
	case isSignedLogout(targetURL(r)):
		o := dropped(r, logoutReason)
		s.learnLogout(targetURL(r), o)
		return o
	}
	return nil
}

// needsToBeAlone reports whether a request must be the only one in flight. A login must, or a late response to the old session
// could overwrite the new one's cookies. So must a request that may end the session, so that it alone is to blame if that ends.
func (s *session) needsToBeAlone(r *crawl.Request) bool {
	return s.needsLogin() || s.covers(r) && (r.Reason.Wait == crawl.WaitForLogin || looksLikeLogout(targetURL(r)))
}

func (s *session) stamp(a *attempt) sessionStamp {
	r := a.request
	s.sent++
	return sessionStamp{
		began: s.began, alone: s.exclusive == a, firstAfterLogin: s.pages == 0,
		awaitedLogin: r.Reason.Wait == crawl.WaitForLogin, attempts: r.Attempts, sentBefore: s.sent - 1,
	}
}

// end notes that the session is over, so that the next request logs in first. The note is committed with o.
func (s *session) end(o *crawl.Outcome) {
	if !s.began.IsZero() {
		o.Cookies = append(o.Cookies, sessionCookie(sessionEndedKey, "ended", s.began))
		s.began, s.anyEnded = time.Time{}, true
	}
}

// loginEnded returns the outcome of r, whose slot was spent on the login. Its error is a reason to stop the run.
func (s *session) loginEnded(r *crawl.Request, e loginEnded) (outcome *crawl.Outcome, fatal error) {
	outcome = released(r)
	paused, isPause := errors.AsType[*pausedError](e.err)
	failure, isFailure := errors.AsType[*fetch.Error](e.err)
	switch {
	case e.err == nil:
		outcome.Cookies = s.begin(e)
		s.applyControl(e, outcome)
	case s.work.Err() != nil || errors.Is(e.err, context.Canceled):
	case isPause:
		outcome = deferredByPause(r, paused)
	case isFailure && failure.Temporary && s.failedLogins < s.policy.Retries(r.Host):
		s.retryAt = time.Now().Add(frontier.Backoff(s.failedLogins))
		s.failedLogins++
	case e.mayHaveExpired && s.failedLogins == 0:
		s.failedLogins++
	default:
		fatal = fmt.Errorf("log in: %w", e.err)
	}
	outcome.Cookies = append(outcome.Cookies, e.cookies...)
	return outcome, fatal
}

// begin starts the session of a login that has succeeded, and returns what to store about it.
func (s *session) begin(e loginEnded) []crawl.Cookie {
	s.began = time.Now().Truncate(time.Microsecond)
	if !s.began.After(s.lastLogin) { // it must count as the later login, even if the clock was set back
		s.began = s.lastLogin.Add(time.Microsecond)
	}
	s.lastLogin, s.pages, s.sent, s.failedLogins = s.began, 0, 0, 0
	s.loginIneffective = e.state == sessionDead && e.checksPassed == 0
	s.unverifiedLogins++
	if e.state == sessionAlive || e.state == sessionDead && e.checksPassed > 0 {
		s.unverifiedLogins = 0
	}
	if e.skipped { // the session had not ended after all, so whatever said that it had was wrong
		if s.foundDead {
			s.canaries = canaries{}
		}
		for _, history := range s.histories {
			history.falseAlarm = history.suspicions > 0
		}
	} else {
		s.policy.Log.Info("logged in")
	}
	s.foundDead = false
	stored := []crawl.Cookie{sessionCookie(loginTimeKey, "", s.began)}
	if e.storage != "" {
		s.policy.loginStorage.Store(&e.storage)
		stored = append(stored, sessionCookie(storageKey, e.storage, s.began))
	}
	if len(e.cookieNames) > 0 && !e.skipped {
		s.logouts.sessionCookies = e.cookieNames
		stored = append(stored, sessionCookie(sessionCookiesKey, strings.Join(e.cookieNames, ";"), s.began))
	}
	return stored
}
