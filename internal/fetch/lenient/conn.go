// Package lenient lets net/http read the sloppy HTTP/1 responses that Chromium reads. A [Conn] sits between net/http and the
// connection, above any TLS. It parses each response by Chromium's rules, and passes it on in the standard's form.
//
// The Conn alone decides where a response ends, and states that end in only one way, so net/http cannot disagree. It never
// completes a response that is cut, and it passes on nothing that arrived before the request was sent.
package lenient

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
)

const (
	bufferSize   = 4096
	maxChunkLine = 16 << 10
)

var errBadChunk = errors.New("the body's chunked encoding is corrupt")

// state is what a Conn reads next, once it has passed on the body bytes that it knows of.
type state int

const (
	atHead state = iota
	atFirstChunk
	atNextChunk
	untilClosed
)

// Conn is a connection on which [Conn.Begin] is called before each request. As in net/http, one goroutine must keep
// reading while another writes.
type Conn struct {
	net.Conn
	standardPort bool

	beginning atomic.Bool   // the next write is the start of a request
	surplus   atomic.Bool   // the server has sent bytes that answer no request
	listening chan struct{} // the reader is waiting for a response
	sent      chan request
	closed    chan struct{}
	closeOnce sync.Once

	// The remaining fields belong to the goroutine that reads.
	source   *bufio.Reader
	answered bool // a response has been read before
	head     head
	state    state
	pending  bytes.Buffer // rewritten lines that are yet to be passed on
	left     int64        // how many bytes of the body or chunk follow the pending lines
	err      error
}

type request struct{ isHEAD bool }

// New wraps a connection. Only on a scheme's standard port is an answer with no status line taken for HTTP/0.9.
func New(conn net.Conn, standardPort bool) *Conn {
	return &Conn{
		Conn: conn, standardPort: standardPort, source: bufio.NewReaderSize(conn, bufferSize),
		listening: make(chan struct{}, 1), sent: make(chan request, 1), closed: make(chan struct{}),
	}
}

// NetConn returns the wrapped connection.
func (c *Conn) NetConn() net.Conn { return c.Conn }

// Begin announces that a request is about to be written.
func (c *Conn) Begin() { c.beginning.Store(true) }

// HasSurplus reports whether the server has sent bytes that answer no request. Such a connection must not be reused.
func (c *Conn) HasSurplus() bool { return c.surplus.Load() }

func (c *Conn) Write(p []byte) (int, error) {
	if c.beginning.Swap(false) {
		// net/http hands a connection on before it reads from it again. Waiting for that read lets it find surplus bytes that
		// have already arrived, while they cannot yet be mistaken for this request's response.
		select {
		case <-c.listening:
			c.sent <- request{isHEAD: bytes.HasPrefix(p, []byte("HEAD "))}
		case <-c.closed:
			return 0, net.ErrClosed
		}
	}
	return c.Conn.Write(p)
}

// Close closes the connection.
func (c *Conn) Close() error {
	c.closeOnce.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

func (c *Conn) Read(p []byte) (n int, err error) {
	for c.pending.Len() == 0 && c.left == 0 && c.state != untilClosed && c.err == nil {
		if c.state == atHead {
			c.err = c.readHead()
		} else {
			c.err = c.readChunkLines()
		}
	}
	switch {
	case c.pending.Len() > 0:
		n, _ = c.pending.Read(p)
	case c.err != nil:
		return 0, c.err
	case c.state == untilClosed:
		return c.source.Read(p)
	default:
		// The end of a body goes through the buffer, which large reads bypass, so that any bytes after it are noticed.
		const end = bufferSize / 4
		most := c.left
		if most > end {
			most -= end
		}
		n, c.err = c.source.Read(p[:min(int64(len(p)), most)])
		c.left -= int64(n)
	}
	if c.state == atHead && c.pending.Len() == 0 && c.left == 0 && c.source.Buffered() > 0 && c.err == nil {
		c.surplus.Store(true)
		c.err = io.EOF
	}
	return n, nil
}

// awaitResponse waits for the first byte of a response, and returns the request that it answers.
func (c *Conn) awaitResponse() (request, error) {
	c.listening <- struct{}{}
	if _, err := c.source.Peek(1); err != nil {
		return request{}, err
	}
	select {
	case r := <-c.sent:
		return r, nil
	default:
	}
	c.surplus.Store(true)
	if c.answered {
		return request{}, io.EOF
	}
	select { // some servers answer as soon as they accept a connection
	case r := <-c.sent:
		return r, nil
	case <-c.closed:
		return request{}, net.ErrClosed
	}
}

func (c *Conn) readHead() error {
	r, err := c.awaitResponse()
	if err != nil {
		return err
	}
	first := !c.answered
	c.answered = true
	start, _ := c.source.Peek(3)
	mayBeHTTP09 := first && (c.standardPort || equalFold(start, "ICY")) // Shoutcast's radio streams start with ICY
	err = skipJunk(c.source)
	switch {
	case errors.Is(err, errNotHTTP) && mayBeHTTP09:
		c.head = head{status: http.StatusOK, length: -1}
	case err != nil:
		return err // it may be the late surplus of an earlier response, so net/http may ask again on another connection
	default:
		if err := c.head.read(c.source); err != nil {
			c.pending.WriteString("HTTP/1.1 200 OK\n") // net/http does not ask again once a response has begun
			return err
		}
	}
	c.writeHead(r)
	return nil
}

// writeHead passes on the header, and prepares to read the body that it announces.
func (c *Conn) writeHead(r request) {
	h, out := &c.head, &c.pending
	if out.Cap() > 16*bufferSize { // one large header does not hold its memory for the life of the connection
		*out = bytes.Buffer{}
	}
	if h.http11 {
		out.WriteString("HTTP/1.1 ")
	} else {
		out.WriteString("HTTP/1.0 ")
	}
	out.Write([]byte{'0' + byte(h.status/100), '0' + byte(h.status/10%10), '0' + byte(h.status%10), ' '})
	out.WriteString(http.StatusText(h.status))
	out.WriteByte('\n')
	out.Write(h.fields)
	if cap(h.fields) > bufferSize {
		h.fields = nil
	}
	// A server that contradicts itself may send more than is read, so its connection is not used again.
	contradicts := h.chunked && h.length >= 0
	switch {
	case h.status == http.StatusNoContent || h.status == http.StatusResetContent:
		contradicts = h.chunked || h.length > 0
		h.length = 0
	case r.isHEAD || h.status == http.StatusNotModified:
	case h.chunked:
		c.state, h.length = atFirstChunk, -1
		out.WriteString("Transfer-Encoding:chunked\n")
	case h.length >= 0:
		c.left = h.length
	default:
		c.state = untilClosed
	}
	if h.length >= 0 {
		out.WriteString("Content-Length:")
		out.Write(append(strconv.AppendInt(out.AvailableBuffer(), h.length, 10), '\n'))
	}
	if contradicts {
		out.WriteString("Connection:close\n")
	}
	out.WriteByte('\n')
}

// readChunkLines reads the lines between two chunks' data. After the last chunk, it reads and drops the trailers.
func (c *Conn) readChunkLines() error {
	lines := lineReader{source: c.source, left: maxChunkLine}
	if c.state == atNextChunk {
		if line, err := lines.next(); err != nil {
			return err
		} else if len(line) > 0 {
			return errBadChunk
		}
		c.pending.WriteString("\r\n")
	}
	line, err := lines.next()
	if err != nil {
		return err
	}
	digits, _, _ := bytes.Cut(line, []byte(";"))
	size, err := strconv.ParseUint(string(bytes.TrimRight(digits, " ")), 16, 63)
	if err != nil {
		return errBadChunk
	}
	if size > 0 {
		c.state, c.left = atNextChunk, int64(size)
		c.pending.Write(append(strconv.AppendUint(c.pending.AvailableBuffer(), size, 16), '\r', '\n'))
		return nil
	}
	for lines.left = MaxHeader; len(line) > 0; {
		if line, err = lines.next(); err != nil {
			return err
		}
	}
	c.state = atHead
	c.pending.WriteString("0\r\n\r\n")
	return nil
}
