package pacer

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/engine/frontier"
)

var oneAtOnce = frontier.HostLimits{Concurrency: 1}

func start(t *testing.T) (*Server, func() *Client) { return startWith(t, lease) }

func startWith(t *testing.T, lease time.Duration) (*Server, func() *Client) {
	s, err := listen(lease)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s, func() *Client {
		c, err := Dial(s.Address())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = c.Close() })
		return c
	}
}

func mustWait(t *testing.T, c *Client, host string, limits frontier.HostLimits) func(Result) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	done, err := c.Wait(ctx, host, limits)
	if err != nil {
		t.Errorf("%s: %v", host, err)
		return func(Result) {}
	}
	return done
}

// queueUp asks for a turn, and returns once the server has the request. The turn is sent on given.
func queueUp(t *testing.T, s *Server, c *Client, name string, given chan<- string) {
	waiting := func() int {
		s.mu.Lock()
		defer s.mu.Unlock()
		return len(s.host("a").waiting)
	}
	before := waiting()
	go func() {
		done := mustWait(t, c, "a", oneAtOnce)
		given <- name
		done(Result{Served: true})
	}()
	for waiting() == before && len(given) == 0 {
		mustWait(t, c, "b", oneAtOnce)(Result{}) // a round trip, which also shows that other hosts are not held up
	}
}

func TestTurnsComeInOrderAndEndWithTheirProcess(t *testing.T) {
	s, dial := start(t)
	holder, first, second := dial(), dial(), dial()
	mustWait(t, holder, "a", oneAtOnce)
	gaveUp, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := first.Wait(gaveUp, "a", oneAtOnce); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	mustWait(t, first, "b", oneAtOnce)(Result{})
	given := make(chan string, 3)
	queueUp(t, s, first, "1", given)
	queueUp(t, s, second, "2", given)
	queueUp(t, s, first, "3", given)
	if len(given) > 0 {
		t.Fatal("two turns were given at once")
	}
	_ = holder.Close()
	if got := <-given + <-given + <-given; got != "123" {
		t.Errorf("the order was %s", got)
	}
}

func TestADelayHoldsForEveryClient(t *testing.T) {
	const delay = 30 * time.Millisecond
	_, dial := start(t)
	began := time.Now()
	mustWait(t, dial(), "a", frontier.HostLimits{Concurrency: 9, Delay: delay})
	mustWait(t, dial(), "a", frontier.HostLimits{Concurrency: 9})
	if took := time.Since(began); took < delay {
		t.Errorf("the second turn came after %v", took)
	}
}

func TestARateLimitPausesEveryClientUntilItIsLifted(t *testing.T) {
	s, dial := start(t)
	a, b := dial(), dial()
	mustWait(t, a, "a", oneAtOnce)(Result{RateLimit: "429 Too Many Requests", RetryAfter: time.Hour})
	_, err := b.Wait(t.Context(), "a", oneAtOnce)
	if paused, ok := errors.AsType[*PausedError](err); !ok || time.Until(paused.Until) < 59*time.Minute || len(s.Limited()) != 1 {
		t.Fatalf("got %v, and the pauses %v", err, s.Limited())
	}
	b.Unpause([]string{"a"})
	mustWait(t, b, "a", oneAtOnce)
}

func TestAClientNeedsTheToken(t *testing.T) {
	s, _ := start(t)
	c, err := Dial("guess@" + s.listener.Addr().String())
	if err == nil {
		_, err = c.Wait(t.Context(), "a", oneAtOnce)
	}
	if !errors.Is(err, ErrGone) {
		t.Error(err)
	}
}

func TestASilentClientLosesItsTurn(t *testing.T) {
	_, dial := startWith(t, 20*time.Millisecond) // far less than the time between a client's renewals
	mustWait(t, dial(), "a", oneAtOnce)
	mustWait(t, dial(), "a", oneAtOnce)
}
