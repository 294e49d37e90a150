package engine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Login gets a session from a site.
type Login interface {
	// Do logs in, with a function that sends a request and follows its redirects.
	Do(send func(*crawl.Request) (*crawl.Response, error)) error
	// IsSessionExpired reports whether a status, or a redirect to a URL, means that the session has ended.
	IsSessionExpired(r *crawl.Request, status int, to weburl.URL) bool
}

// session is the login that requests are sent under. It belongs to the loop.
type session struct {
	since            time.Time // zero if there is none
	pending          bool      // a login is under way, and nothing else may start
	pages            int       // that have come under it
	unverifiedLogins int       // logins in a row of which none has proved itself
	latest           time.Time // of any login, even one that has ended
	failures         int       // attempts in a row that got no answer
	retryAt          time.Time
}

// The time of the last login is stored as a cookie of no site. So it is committed
// with the cookies that it brought, outlives the run, and reaches the other workers.
const sessionSite = "login"

// maxUnverifiedLogins keeps a login that does not work from being tried until the account is locked.
const maxUnverifiedLogins = 3

// A login proves itself by a page that was turned away before or, since pages may be public, by this many others.
const proof = 10

// awaitsLogin is the reason of a request that was turned away, by which it is known after a restart too.
const awaitsLogin = "it waits for a new login"

func (e *engine) recallSession() {
	if e.Login != nil {
		cookies, err := e.Store.Cookies(sessionSite)
		e.fail(err)
		e.session.applyPeerLogins(cookies)
		e.session.pages = 1
	}
}

func (s *session) applyPeerLogins(cookies []crawl.Cookie) {
	for _, c := range cookies {
		if c.Site == sessionSite && c.Line == "" && c.SetAt.After(s.latest) {
			s.since, s.latest = c.SetAt, c.SetAt
		}
	}
}

// visitLogin spends a request's turn on logging in. It runs in a worker.
func (e *engine) visitLogin(j *attempt, notBefore time.Time) {
	e.mark(j)
	e.post(func() { e.finish(j, frontier.Report{Signal: frontier.NoSignal}) }) // each step takes a slot of its own
	sleep(e.work, time.Until(notBefore))
	var cookies []crawl.Cookie
	err := e.Login.Do(func(r *crawl.Request) (*crawl.Response, error) { return e.sendForLogin(r, &cookies) })
	e.post(func() {
		outcome := e.judgeLogin(j.request, err)
		outcome.Cookies = append(outcome.Cookies, cookies...)
		e.session.pending = false
		e.end(outcome)
	})
}

// sendForLogin never quotes more of a URL than its path, since the rest may be a token.
func (e *engine) sendForLogin(r *crawl.Request, cookies *[]crawl.Cookie) (*crawl.Response, error) {
	for hops := 1; ; hops++ {
		result, err := e.fetchUnqueued(e.work, fetch.Call{Request: r, AnyStatus: true}, true)
		*cookies = append(*cookies, result.Cookies...)
		if err != nil {
			return nil, err
		}
		response := result.Response
		to, isRedirect, err := location(response)
		switch {
		case response.Status >= http.StatusInternalServerError:
			return nil, &fetch.Error{Category: crawl.HTTP, Reason: fetch.StatusText(response.Status), Temporary: true}
		case !isRedirect:
			return response, nil
		case err != nil || hops > e.MaxRedirects:
			return nil, errors.New("its redirects lead nowhere")
		}
		get := becomesGet(r, response.Status) || r.Hop != nil && r.Hop.Get
		r.Hop = &crawl.Hop{Count: hops, URL: string(to), Get: get, Private: response.Private}
		if r.Target().Body != nil && !fetch.Trusts(weburl.URL(r.URL).Host(), to.Host()) {
			return nil, fmt.Errorf("it would have the password sent on to %s", to.Host())
		}
	}
}

func (e *engine) judgeLogin(r *crawl.Request, err error) *crawl.Outcome {
	s, outcome := &e.session, released(r)
	paused, isPause := errors.AsType[*pausedError](err)
	failure, isFailure := errors.AsType[*fetch.Error](err)
	switch {
	case err == nil:
		s.since = time.Now().Truncate(time.Microsecond)
		if !s.since.After(s.latest) { // it must pass for the later one, whatever the clock does
			s.since = s.latest.Add(time.Microsecond)
		}
		s.latest, s.pages, s.failures, s.unverifiedLogins = s.since, 0, 0, s.unverifiedLogins+1
		outcome.Cookies = []crawl.Cookie{{Site: sessionSite, Key: sessionSite, SetAt: s.since}}
		e.Log.Info("logged in")
	case e.work.Err() != nil || errors.Is(err, context.Canceled):
	case isPause:
		return e.putOff(r, paused)
	case isFailure && failure.Temporary && s.failures < e.Retries(r.Host):
		s.retryAt, s.failures = time.Now().Add(frontier.Backoff(s.failures)), s.failures+1
	default:
		e.halt(fmt.Errorf("log in: %w", err))
	}
	return outcome
}

// turnedAway is the outcome of a request that met the login, until judgeSession has seen it.
func turnedAway(r *crawl.Request) *crawl.Outcome {
	outcome := restart(released(r))
	outcome.LoggedOut = true
	return outcome
}

// judgeSession ends the session if a request was turned away under it. But one that is turned
// away again as one of the first under a new login is not ours to see. It runs in the loop.
func (e *engine) judgeSession(j *attempt, o *crawl.Outcome) *crawl.Outcome {
	s, r := &e.session, o.Request
	if !o.LoggedOut {
		if r.State == crawl.Done && j.session.Equal(s.since) {
			s.pages++
			if j.awaitedLogin || s.pages >= proof {
				s.unverifiedLogins = 0
			}
		}
		return o
	}
	switch again := j.firstAfterLogin && j.awaitedLogin; {
	case again && e.settled == 0 || s.unverifiedLogins > maxUnverifiedLogins:
		e.halt(fmt.Errorf("the login seemed to work, but %s still asks for one; check the login's fields, and give it a success selector", r.URL))
	case again: // a very short session may have been used up by the others, so it has one more chance
		return restart(e.failed(r, crawl.HTTP, "it asks to log in, even right after a login", r.Attempts == 0))
	case j.session.Equal(s.since):
		s.since = time.Time{}
	}
	r.Category, r.Reason = "", awaitsLogin
	return o
}
