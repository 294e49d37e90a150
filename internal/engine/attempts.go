package engine

import (
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// attempt is one try at a request, as the loop sees it. The worker gets a [Task] instead.
type attempt struct {
	request   *crawl.Request
	slot      *frontier.Slot
	claimedAt time.Time
	kind      taskKind
	isolated  bool
	jar       *fetch.Jar

	needsRobots         bool
	originNeverAnswered bool
	session             sessionStamp

	// url is what was sent, since a redirect changes the request.
	url weburl.URL
	// outcome is set when the task has ended. The session may yet replace it.
	outcome *crawl.Outcome
	// deletedCookies are those that the response deleted. deletedSessionCookie says that the login had set one of them.
	deletedSessionCookie bool
	deletedCookies       []string
	// nothingFetched says that the window had no page done or failed when the task ended.
	nothingFetched bool
}

// wasServed reports whether the attempt's outcome comes of a response that may have depended on the session.
// That is not so after a rate limit, an outage or a stop.
func (a *attempt) wasServed() bool {
	r := a.request
	return a.outcome.LoggedOut || a.wasRedirected() || r.State == crawl.Done || r.State == crawl.Dropped ||
		r.State == crawl.Failed && r.Status != 0 && r.Status < http.StatusInternalServerError
}

func (a *attempt) wasRedirected() bool { return a.request.Hop != nil && targetURL(a.request) != a.url }

func (a *attempt) mayHaveLoggedOut() bool { return a.deletedSessionCookie || looksLikeLogout(a.url) }

// attempts are the requests that a run holds. Each is picked from the frontier, claimed by a commit,
// started on a worker, and held until its outcome is committed.
type attempts struct {
	// held counts them all, at whatever stage.
	held int
	// claimed are waiting for their host, and for a worker, to be free.
	claimed []*attempt
	// started are with a worker, by the id of their request. rendering counts those of them that have a tab.
	started   map[int64]*attempt
	rendering int
	// suspects are claimed, and may have killed earlier runs. Each starts
	// only when nothing else is in flight that could share the blame.
	suspects       []*attempt
	suspectRunning bool

	// ended counts the attempts that have ended lately, which gives the run's speed.
	ended frontier.RecentCounter
}

func (as *attempts) start(a *attempt) {
	as.started[a.request.ID] = a
	if a.kind == renderTask {
		as.rendering++
	}
}

func (as *attempts) end(a *attempt, now time.Time) {
	delete(as.started, a.request.ID)
	if a.kind == renderTask {
		as.rendering--
	}
	as.ended.Add(reserveSpan, now)
}

// anyPageInFlight leaves downloads out, since one may take hours, and gets its cookies in its first moments.
func (as *attempts) anyPageInFlight() bool {
	for _, a := range as.started {
		if a.kind != downloadTask {
			return true
		}
	}
	return false
}

// committed lets go of n requests whose outcomes are stored.
func (as *attempts) committed(n int) {
	as.held -= n
	as.suspectRunning = as.suspectRunning && as.held > len(as.suspects)
}

// isolating reports whether the run has to take no more requests, so that a suspect can run alone.
func (as *attempts) isolating() bool { return as.suspectRunning || len(as.suspects) > 0 }

// admitSuspect lets the first suspect start, if the run holds nothing but suspects.
func (as *attempts) admitSuspect() {
	if len(as.suspects) > 0 && as.held == len(as.suspects) {
		as.claimed, as.suspects, as.suspectRunning = append(as.claimed, as.suspects[0]), as.suspects[1:], true
	}
}

const (
	// reserveSpan is the time over which the run's speed is measured.
	reserveSpan = 200 * time.Millisecond
	// The reserve is what the run uses in a quarter of a span. That covers two waits of longLinger and their commits.
	reserveFraction = 4
)

// reserve is how many requests a busy run claims beyond its concurrency, so that a worker which comes free need
// not wait for a commit. That matters most in a fleet, whose commits take turns. A slow run has no reserve.
// It stays well below the concurrency, since a crash may repeat every request that is claimed.
func (as *attempts) reserve(concurrency int, now time.Time) int {
	return min(as.ended.Max(reserveSpan, now)/reserveFraction, concurrency/2)
}
