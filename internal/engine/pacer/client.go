package pacer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/engine/frontier"
)

// Client asks a [Server] for turns. It is safe for concurrent use.
type Client struct {
	conn net.Conn
	// gone is closed when the connection has ended.
	gone chan struct{}

	sending sync.Mutex
	encoder *json.Encoder

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan reply
}

// Dial connects to the server that has an address.
func Dial(address string) (*Client, error) {
	token, address, _ := strings.Cut(address, "@")
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("connect to the job server: %w", err)
	}
	c := &Client{conn: conn, gone: make(chan struct{}), encoder: json.NewEncoder(conn), waiting: map[int64]chan reply{}}
	c.send(message{Token: token})
	go c.readReplies()
	go c.renewLease()
	return c, nil
}

func (c *Client) renewLease() {
	for {
		select {
		case <-c.gone:
			return
		case <-time.After(lease / 5):
			c.send(message{})
		}
	}
}

// Close disconnects, which ends the client's turns.
func (c *Client) Close() error { return c.conn.Close() }

func (c *Client) readReplies() {
	defer close(c.gone)
	for decoder := json.NewDecoder(c.conn); ; {
		var r reply
		if decoder.Decode(&r) != nil {
			return
		}
		c.mu.Lock()
		if waiter := c.waiting[r.ID]; waiter != nil {
			waiter <- r
		}
		c.mu.Unlock()
	}
}

func (c *Client) send(m message) {
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = c.encoder.Encode(m) // if the server has gone, reading fails too
}

// PausedError says that a host is not to be asked before a time.
type PausedError struct {
	Until  time.Time
	Reason string
}

func (e *PausedError) Error() string { return e.Reason }

// ErrGone means that the server has ended.
var ErrGone = errors.New("the job server has gone")

// Wait waits for a turn at a host, which the caller must end with done. It fails with a [PausedError], [ErrGone] or ctx.Err().
func (c *Client) Wait(ctx context.Context, host string, limits frontier.HostLimits) (done func(Result), _ error) {
	answer := make(chan reply, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.waiting[id] = answer
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, id)
	}()
	done = func(r Result) { c.send(message{ID: id, Done: &r}) }
	c.send(message{ID: id, Ask: &ask{host, limits.Concurrency, limits.Delay}})
	select {
	case r := <-answer:
		if r.AskAgain {
			return c.Wait(ctx, host, limits)
		} else if !r.PausedUntil.IsZero() {
			return nil, &PausedError{r.PausedUntil, r.Reason}
		}
		return done, nil
	case <-c.gone:
		return nil, ErrGone
	case <-ctx.Done():
		done(Result{})
		return nil, ctx.Err()
	}
}

// Unpause asks the server to forget the pause and the pace of hosts.
func (c *Client) Unpause(hosts []string) { c.send(message{Unpause: hosts}) }
