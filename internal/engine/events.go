package engine

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// event is what a worker tells the loop about a task. The loop takes events in during a commit too.
type event interface{ taskID() int64 }

// ofTask names a task by the id of its request.
type ofTask int64

func (id ofTask) taskID() int64 { return int64(id) }

// eventsPerTask is how many events a plain page sends. The queue has room for them all, so that no worker waits to send.
const eventsPerTask = 3

// These may come while a task is under way.
type (
	// handlingBegins asks for the mark that an isolated request is being handled. Committed is closed when that is on disk.
	handlingBegins struct {
		ofTask
		committed chan struct{}
	}
	// hostReleased frees the host for its next request while the page is still being handled.
	hostReleased struct {
		ofTask
		signal frontier.Signal
	}
	// cookiesDeleted names the cookies that the task's response has deleted. It is sent only in a run with a login.
	cookiesDeleted struct {
		ofTask
		names []string
	}
)

// Each task ends with one of these. With it, the request goes back to the loop.
type (
	// handled has an outcome that the worker could decide by itself. It follows hostReleased.
	handled struct {
		ofTask
		outcome *crawl.Outcome
		// storeErr ends the run at once, and fatal stops it in good order.
		storeErr, fatal error
	}
	// fetchFailed is a fetch that brought no page: an error, or a response other than 2xx.
	// What becomes of the request depends on the state of its host, so the loop decides.
	fetchFailed struct {
		ofTask
		fetched
		// madeProgress says that a download got further before it was cut.
		madeProgress bool
	}
	robotsFetched struct {
		ofTask
		fetch.Result
	}
	// loginEnded follows hostReleased.
	loginEnded struct {
		ofTask
		cookies []crawl.Cookie
		err     error
		// cookieNames are those of the cookies that the login has set.
		cookieNames []string
		storage     string // see [crawl.StorageHeader]
		// state is that of the new session, if the task had checks, and checksPassed is how many it survived.
		state        sessionState
		checksPassed int
		// leftForm says that the site answered the form with a redirect away from the login page, as it does to let a user in.
		// If the login failed nevertheless, mayHaveExpired says that the new session may just have ended at once.
		leftForm, mayHaveExpired bool
		// skipped says that the crawl was still logged in.
		skipped bool
	}
	// sessionChecked ends the second task of an attempt whose outcome depends on the session.
	sessionChecked struct {
		ofTask
		sessionCheck
		cookies []crawl.Cookie
	}
	// failureHandled ends a failureTask.
	failureHandled struct {
		ofTask
		made     *crawl.Outcome // has only what the handler made, and is nil if that failed
		storeErr error
	}
)

// commitAwaited may follow a task's last event. Committed is closed when the task's outcome is on disk.
type commitAwaited struct {
	ofTask
	committed chan struct{}
}

// query is a question that a worker waits for the loop to answer.
// It may make the loop read the store, so it is not answered during a commit.
type query interface{ isQuery() }

type (
	// beginUnqueued asks for a slot at a URL's host, for a request that is in no queue.
	beginUnqueued struct {
		url         weburl.URL
		withCookies bool
		reply       chan unqueuedGrant
	}
	// finishUnqueued gives that slot back.
	finishUnqueued struct {
		slotID int
		report frontier.Report
		reply  chan frontier.Verdict
	}
	// robotsAllow asks whether a URL is allowed by its origin's robots.txt, as far as that is known.
	robotsAllow struct {
		url   weburl.URL
		reply chan bool
	}
)

func (beginUnqueued) isQuery()  {}
func (finishUnqueued) isQuery() {}
func (robotsAllow) isQuery()    {}

// unqueuedGrant answers beginUnqueued.
type unqueuedGrant struct {
	// slotID is 0 if the host may not be asked now. Wait then says why.
	slotID int
	wait   frontier.Wait
	jar    *fetch.Jar
	err    error
}

// mailbox is a worker's only way to the loop.
type mailbox struct {
	events    chan<- event
	queries   chan<- query
	loopEnded <-chan struct{}
}

func (m mailbox) send(e event) {
	select {
	case m.events <- e:
	case <-m.loopEnded:
	}
}

// awaitCommit returns when the outcome of a task that has ended is on disk, or when the loop has ended.
func (m mailbox) awaitCommit(id ofTask) {
	committed := make(chan struct{})
	m.send(commitAwaited{id, committed})
	select {
	case <-committed:
	case <-m.loopEnded:
	}
}

func (m mailbox) finishUnqueued(slotID int, report frontier.Report) frontier.Verdict {
	reply := make(chan frontier.Verdict, 1)
	verdict, _ := ask(m, finishUnqueued{slotID, report, reply}, reply)
	return verdict
}

// robotsAllow returns false for both results if the loop has ended.
func (m mailbox) robotsAllow(u weburl.URL) (allowed, ok bool) {
	reply := make(chan bool, 1)
	return ask(m, robotsAllow{u, reply}, reply)
}

// ask sends a query, and returns what comes on its reply channel. It reports false if the loop has ended.
func ask[R any](m mailbox, q query, reply <-chan R) (answer R, ok bool) {
	select {
	case m.queries <- q:
		return <-reply, true
	case <-m.loopEnded:
		return answer, false
	}
}
