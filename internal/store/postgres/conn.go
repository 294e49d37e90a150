package postgres

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// conn is one connection, and the session of whichever transaction has it.
// Statements gather in a pipeline, and go out together when a result is needed.
type conn struct {
	db    *database
	inUse chan struct{} // a lock that a test's fake clock can move on past

	pg *pgconn.PgConn
	// pooled says that each transaction may meet another server process, which has not seen our statements.
	pooled     bool
	statements map[string]*statement
	prepared   map[*statement]bool

	deadline time.Duration
	pipeline *pgconn.Pipeline
	expected []expectation
	// wrote says that the transaction has changed something, and awaited that a result is still to be handed over.
	wrote, awaited bool
	err            error
}

// expectation is what to do with one result. Most need only to have no error.
type expectation struct {
	each    func(driver.Row) bool
	changed func(bool)
}

// mostSent bounds what a pipeline holds in memory.
const mostSent = 2000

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

func (c *conn) lose(err error) {
	if err != nil {
		c.Fail(lost{err})
	}
}

// open makes the connection ready for a transaction, each answer of which has to come within any deadline.
func (c *conn) open(deadline time.Duration) {
	c.err, c.deadline = nil, deadline
	if c.pooled {
		clear(c.prepared)
	}
	if c.pg != nil {
		c.lose(c.pg.Conn().SetDeadline(time.Time{}))
		return
	}
	pg, err := c.db.server.Connect(context.Background())
	c.lose(err)
	if err != nil {
		return
	}
	c.pg = pg
	c.lose(pg.Conn().SetDeadline(time.Now().Add(c.db.server.ConnectTimeout())))
	results, err := pg.Exec(context.Background(), "SELECT pg_backend_pid()").ReadAll()
	c.lose(err)
	if err == nil { // a pooler makes up the number that it greets a client with
		c.pooled = string(results[0].Rows[0][0]) != strconv.FormatUint(uint64(pg.PID()), 10)
		c.db.reached.Store(true)
		c.lose(pg.Conn().SetDeadline(time.Time{}))
	}
}

func (c *conn) close() {
	if c.pg != nil {
		if c.pipeline != nil {
			_ = c.pg.Conn().Close() // what has gathered must not go out with the farewell
			_ = c.pipeline.Close()
		}
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = c.pg.Close(ctx) // nothing that counts is left to say
	}
	c.pg, c.pipeline, c.expected, c.awaited = nil, nil, nil, false
	clear(c.prepared)
}

var binaryFormat = []int16{pgtype.BinaryFormatCode}

func (c *conn) send(s *statement, e expectation) {
	if c.err != nil {
		return
	}
	if c.pipeline == nil {
		c.pipeline = c.pg.StartPipeline(context.Background())
	}
	if !c.prepared[s] {
		c.prepared[s] = true
		if c.pooled { // this server process may have it from another client
			c.pipeline.SendDeallocate(s.name)
			c.expected = append(c.expected, expectation{})
		}
		c.pipeline.SendPrepare(s.name, s.text, s.types)
		c.expected = append(c.expected, expectation{})
	}
	c.pipeline.SendQueryPrepared(s.name, s.values, binaryFormat, binaryFormat)
	c.wrote, c.awaited = c.wrote || e.each == nil, c.awaited || e.each != nil || e.changed != nil
	c.expected = append(c.expected, e)
	if len(c.expected) >= mostSent {
		c.Wait()
	}
}

func (c *conn) Wait() {
	if c.pipeline == nil || c.err != nil {
		return
	}
	if c.deadline > 0 {
		c.lose(c.pg.Conn().SetDeadline(time.Now().Add(c.deadline)))
	}
	c.lose(c.pipeline.Sync())
	for _, e := range c.expected {
		if c.err != nil {
			return
		}
		result, err := c.pipeline.GetResults()
		c.lose(err)
		if err == nil {
			if reader, ok := result.(*pgconn.ResultReader); ok {
				c.deliver(reader, e)
			}
		}
	}
	if c.err == nil {
		c.lose(c.pipeline.Close())
		clear(c.expected)
		c.pipeline, c.expected, c.awaited = nil, c.expected[:0], false
	}
}

func (c *conn) deliver(reader *pgconn.ResultReader, e expectation) {
	for r := (columns{c, reader}); e.each != nil && reader.NextRow() && e.each(r); {
		continue
	}
	tag, err := reader.Close()
	c.lose(err)
	if err == nil && e.changed != nil {
		e.changed(tag.RowsAffected() > 0)
	}
}
