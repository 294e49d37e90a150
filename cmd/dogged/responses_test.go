//go:build unix

package main

import (
	"sync"
)

// responseSignal lets a test wait for a site's responses.
type responseSignal chan struct{}

func (p responseSignal) notify() {
	select {
	case p <- struct{}{}:
	default:
	}
}

// await returns after n more responses, or when the process has ended.
func (p responseSignal) await(n int, of *process) {
	for range n {
		select {
		case <-p:
		case <-of.exited:
			return
		}
	}
}

// responseGate blocks a site's responses after a number of them, so that a crawl cannot finish before the test kills it.
type responseGate struct {
	mu            sync.Mutex
	left          int
	reached, open chan struct{}
}

func (g *responseGate) onResponse() {
	g.mu.Lock()
	g.left--
	if g.left == 0 {
		close(g.reached)
	}
	held, open := g.left <= 0 && g.open != nil, g.open
	g.mu.Unlock()
	if held {
		<-open
	}
}

// killAfter starts a command, and kills it when the site reaches its nth response.
func (g *responseGate) killAfter(n int, u user, args ...string) *process {
	u.Helper()
	g.mu.Lock()
	g.left, g.reached, g.open = n, make(chan struct{}), make(chan struct{})
	g.mu.Unlock()
	defer close(g.open)
	p := u.start(args...)
	select {
	case <-g.reached:
	case <-p.exited:
		u.Fatalf("%v ended before it was killed: %s", args, &p.stderr)
	}
	p.kill()
	return p
}
