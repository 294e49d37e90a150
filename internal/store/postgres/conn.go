package postgres

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// conn is one connection. It is also the [driver.Session] of the transaction that is using it. Statements are queued in a
// pipeline, and sent together when a result is needed.
type conn struct {
	db    *database
	inUse chan struct{} // a mutex; unlike sync.Mutex, it lets the fake clock of testing/synctest advance

	pg *pgconn.PgConn
	// pooled means that we are behind a pooler. Each transaction may then get a different backend, which lacks our prepared
	// statements.
	pooled     bool
	statements map[string]*statement
	prepared   map[*statement]bool

	timeout  time.Duration
	pipeline *pgconn.Pipeline
	handlers []resultHandler
	// wrote means that the transaction has sent an Exec. resultsPending means that a callback has yet to receive its
	// result.
	wrote, resultsPending bool
	err                   error
}

// resultHandler holds the callbacks for one result. Most results have none, and are only checked for an error.
type resultHandler struct {
	each    func(driver.Row) bool
	changed func(bool)
}

// maxPipelined is how many results may be outstanding, which bounds the pipeline's memory.
const maxPipelined = 2000

func newConn(d *database) *conn {
	return &conn{db: d, inUse: make(chan struct{}, 1), statements: map[string]*statement{}, prepared: map[*statement]bool{}}
}

func (c *conn) lock()      { c.inUse <- struct{}{} }
func (c *conn) unlock()    { <-c.inUse }
func (c *conn) Err() error { return c.err }

func (c *conn) Fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *conn) failConn(err error) {
	if err != nil {
		c.Fail(connError{err})
	}
}

// open prepares for a transaction, connecting if necessary. Each round trip must finish within timeout, unless that is
// zero.
func (c *conn) open(timeout time.Duration) {
	c.err, c.timeout = nil, timeout
	if c.pooled {
		clear(c.prepared)
	}
	if c.pg != nil {
		c.failConn(c.pg.Conn().SetDeadline(time.Time{}))
		return
	}
	pg, err := c.db.server.Connect(context.Background())
	c.failConn(err)
	if err != nil {
		return
	}
	c.pg = pg
	c.failConn(pg.Conn().SetDeadline(time.Now().Add(c.db.server.ConnectTimeout())))
	results, err := pg.Exec(context.Background(), "SELECT pg_backend_pid()").ReadAll()
	c.failConn(err)
	if err == nil { // a pooler gives its clients a made-up process id
		c.pooled = string(results[0].Rows[0][0]) != strconv.FormatUint(uint64(pg.PID()), 10)
		c.db.reached.Store(true)
		c.failConn(pg.Conn().SetDeadline(time.Time{}))
	}
}

func (c *conn) close() {
	if c.pg != nil {
		if c.pipeline != nil {
			_ = c.pg.Conn().Close() // close the socket first, so that the queued statements are not sent
			_ = c.pipeline.Close()
		}
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = c.pg.Close(ctx) // no data depends on a clean close
	}
	c.pg, c.pipeline, c.handlers, c.resultsPending = nil, nil, nil, false
	clear(c.prepared)
}

var binaryFormat = []int16{pgtype.BinaryFormatCode}

func (c *conn) send(s *statement, e resultHandler) {
	if c.err != nil {
		return
	}
	if c.pipeline == nil {
		c.pipeline = c.pg.StartPipeline(context.Background())
	}
	if !c.prepared[s] {
		c.prepared[s] = true
		if c.pooled { // another client may have prepared it on this backend
			c.pipeline.SendDeallocate(s.name)
			c.handlers = append(c.handlers, resultHandler{})
		}
		c.pipeline.SendPrepare(s.name, s.text, s.types)
		c.handlers = append(c.handlers, resultHandler{})
	}
	c.pipeline.SendQueryPrepared(s.name, s.values, binaryFormat, binaryFormat)
	c.wrote, c.resultsPending = c.wrote || e.each == nil, c.resultsPending || e.each != nil || e.changed != nil
	c.handlers = append(c.handlers, e)
	if len(c.handlers) >= maxPipelined {
		c.Wait()
	}
}

func (c *conn) Wait() {
	if c.pipeline == nil || c.err != nil {
		return
	}
	if c.timeout > 0 {
		c.failConn(c.pg.Conn().SetDeadline(time.Now().Add(c.timeout)))
	}
	c.failConn(c.pipeline.Sync())
	for _, e := range c.handlers {
		if c.err != nil {
			return
		}
		result, err := c.pipeline.GetResults()
		c.failConn(err)
		if err == nil {
			if reader, ok := result.(*pgconn.ResultReader); ok {
				c.deliver(reader, e)
			}
		}
	}
	if c.err == nil {
		c.failConn(c.pipeline.Close())
		clear(c.handlers)
		c.pipeline, c.handlers, c.resultsPending = nil, c.handlers[:0], false
	}
}

func (c *conn) deliver(reader *pgconn.ResultReader, e resultHandler) {
	for r := (columns{c, reader}); e.each != nil && reader.NextRow() && e.each(r); {
		continue
	}
	tag, err := reader.Close()
	c.failConn(err)
	if err == nil && e.changed != nil {
		e.changed(tag.RowsAffected() > 0)
	}
}
