package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
)

// loginCookieSite marks a cookie that belongs to no site, and holds the time of the last login. As a cookie, that
// time is committed with the cookies that the login brought, outlives the run, and reaches the peers.
const loginCookieSite = "login"

// A login that seems to work may not. It is verified when it gets a page that had asked for a login,
// or any pagesToVerify pages. One page would not do, since it may be public.
const (
	pagesToVerify = 10
	// maxUnverifiedLogins keeps a login that does not work from being tried until the account is locked.
	maxUnverifiedLogins = 3
)

// session decides when to log in, and what becomes of a request that finds itself logged out. It belongs to the loop.
// Without a [Login], it never asks for one and changes no outcome.
type session struct {
	policy *policy
	work   context.Context // has ended if the requests in flight were abandoned

	began     time.Time // the time of the current session's login; zero if there is no session
	lastLogin time.Time // stays set when the session ends
	pages     int       // fetched in the current session
	// loggingIn says that a login is under way, and nothing else may start.
	loggingIn        bool
	unverifiedLogins int       // in a row
	failedLogins     int       // in a row, for want of a response
	retryAt          time.Time // after one of those
}

// sessionStamp is what the session was like when a request was sent.
type sessionStamp struct {
	began           time.Time
	firstAfterLogin bool // no page had been fetched in the session yet
	awaitedLogin    bool // the request had been asked to log in before
}

// restore continues the session of an earlier run.
func (s *session) restore(store Store) error {
	if s.policy.Login == nil {
		return nil
	}
	cookies, err := store.Cookies(loginCookieSite)
	s.applyLogins(cookies)
	s.pages = 1 // it may be old, so its first requests do not count as right after a login
	return err
}

// applyLogins takes in the logins among some cookies from the store.
func (s *session) applyLogins(cookies []crawl.Cookie) {
	for _, c := range cookies {
		if c.Site == loginCookieSite && c.Line == "" && c.SetAt.After(s.lastLogin) {
			s.began, s.lastLogin = c.SetAt, c.SetAt
		}
	}
}

func (s *session) needsLogin() bool { return s.policy.Login != nil && s.began.IsZero() }

func (s *session) stamp(r *crawl.Request) sessionStamp {
	return sessionStamp{s.began, s.pages == 0, r.Reason.Wait == crawl.WaitForLogin}
}

// loginEnded returns the outcome of r, whose slot was spent on the login. Its error is a reason to stop the run.
func (s *session) loginEnded(r *crawl.Request, e loginEnded) (outcome *crawl.Outcome, fatal error) {
	s.loggingIn, outcome = false, released(r)
	paused, isPause := errors.AsType[*pausedError](e.err)
	failure, isFailure := errors.AsType[*fetch.Error](e.err)
	switch {
	case e.err == nil:
		s.began = time.Now().Truncate(time.Microsecond)
		if !s.began.After(s.lastLogin) { // it must count as the later login, even if the clock was set back
			s.began = s.lastLogin.Add(time.Microsecond)
		}
		s.lastLogin, s.pages, s.failedLogins = s.began, 0, 0
		s.unverifiedLogins++
		outcome.Cookies = []crawl.Cookie{{Site: loginCookieSite, Key: loginCookieSite, SetAt: s.began}}
		s.policy.Log.Info("logged in")
	case s.work.Err() != nil || errors.Is(e.err, context.Canceled):
	case isPause:
		outcome = deferredByPause(r, paused)
	case isFailure && failure.Temporary && s.failedLogins < s.policy.Retries(r.Host):
		s.retryAt = time.Now().Add(frontier.Backoff(s.failedLogins))
		s.failedLogins++
	default:
		fatal = fmt.Errorf("log in: %w", e.err)
	}
	outcome.Cookies = append(outcome.Cookies, e.cookies...)
	return outcome, fatal
}

// review ends the session if a request that was sent in it was asked to log in. But if a request is asked again right
// after the login that it waited for, the page is not for our account, and it fails. Its error is a reason to stop the run.
func (s *session) review(sent sessionStamp, o *crawl.Outcome, nothingFetched bool) (_ *crawl.Outcome, fatal error) {
	r, current := o.Request, sent.began.Equal(s.began)
	if !o.LoggedOut {
		if r.State == crawl.Done && current {
			s.pages++
			if sent.awaitedLogin || s.pages >= pagesToVerify {
				s.unverifiedLogins = 0
			}
		}
		return o, nil
	}
	switch askedAgain := sent.firstAfterLogin && sent.awaitedLogin; {
	case askedAgain && nothingFetched || s.unverifiedLogins > maxUnverifiedLogins:
		fatal = fmt.Errorf("the login seemed to work, but %s still asks for one; check the login's fields, and give it a success selector", r.URL)
	case askedAgain: // other requests may have used up a very short session, so it gets one more attempt
		return resetRedirects(s.policy.failed(r, crawl.HTTP, "it asks to log in, even right after a login", r.Attempts == 0)), nil
	case current:
		s.began = time.Time{}
	}
	r.Category, r.Reason = "", crawl.Reason{Wait: crawl.WaitForLogin}
	return o, fatal
}
