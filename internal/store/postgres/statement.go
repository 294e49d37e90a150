package postgres

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// statement collects its parameters in PostgreSQL's binary format.
type statement struct {
	c           *conn
	name, text  string
	usesCrawlID bool // the crawl's id is its last parameter

	types  []uint32
	values [][]byte
	buffer []byte
}

var (
	parameter = regexp.MustCompile(`\?\d*`)
	hint      = regexp.MustCompile(`INDEXED BY \w+|NOT INDEXED|CROSS `)
	list      = regexp.MustCompile(`ANY\((\$\d+)\)`)
)

// translate turns the store's SQL into PostgreSQL's.
func translate(sql string) string {
	last := 0
	sql = parameter.ReplaceAllStringFunc(hint.ReplaceAllString(sql, ""), func(p string) string {
		n, err := strconv.Atoi(p[1:])
		if err != nil {
			n = last + 1
		}
		last = max(last, n)
		return "$" + strconv.Itoa(n)
	})
	// Force one index lookup for each element of the list. Otherwise the planner may scan all of a window's rows and look
	// each up in the list.
	if match := list.FindStringSubmatch(sql); match != nil && strings.HasPrefix(sql, "SELECT") {
		sql = "SELECT found.* FROM unnest(" + match[1] + ") AS member, LATERAL (" +
			strings.Replace(sql, match[0], "member", 1) + " OFFSET 0) AS found"
	}
	return strings.ReplaceAll(sql, ":crawl", "$"+strconv.Itoa(last+1))
}

func (c *conn) Prepare(sql string) driver.Statement {
	s := c.statements[sql]
	if s == nil {
		s = &statement{
			c: c, name: fmt.Sprintf("dogged_%.8x", sha256.Sum256([]byte(sql))),
			text: translate(sql), usesCrawlID: strings.Contains(sql, ":crawl"),
		}
		c.statements[sql] = s
	}
	const maxKeptBuffer = 64 << 10
	if s.buffer == nil || cap(s.buffer) > maxKeptBuffer {
		s.buffer = make([]byte, 0, 256)
	}
	s.types, s.values, s.buffer = s.types[:0], s.values[:0], s.buffer[:0]
	return s
}

// add binds the next parameter. grown is s.buffer with the parameter's bytes appended.
func (s *statement) add(oid uint32, grown []byte) {
	s.types = append(s.types, oid)
	s.values = append(s.values, grown[len(s.buffer):])
	s.buffer = grown
}

func (s *statement) Int64(v int64) {
	s.add(pgtype.Int8OID, binary.BigEndian.AppendUint64(s.buffer, uint64(v)))
}

func (s *statement) Text(v string) { s.add(pgtype.ByteaOID, append(s.buffer, v...)) }

func (s *statement) Blob(v []byte) {
	s.types = append(s.types, pgtype.ByteaOID)
	s.values = append(s.values, v)
}

// array returns s.buffer with an array header appended: one dimension, no nulls, indexed from 1.
func (s *statement) array(element uint32, length int) []byte {
	out := s.buffer
	for _, word := range []uint32{1, 0, element, uint32(length), 1} {
		out = binary.BigEndian.AppendUint32(out, word)
	}
	return out
}

func (s *statement) Int64s(list []int64) {
	out := s.array(pgtype.Int8OID, len(list))
	for _, v := range list {
		out = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(out, 8), uint64(v))
	}
	s.add(pgtype.Int8ArrayOID, out)
}

func (s *statement) Blobs(list [][]byte) {
	out := s.array(pgtype.ByteaOID, len(list))
	for _, v := range list {
		out = append(binary.BigEndian.AppendUint32(out, uint32(len(v))), v...)
	}
	s.add(pgtype.ByteaArrayOID, out)
}

func (s *statement) Exec(changed func(bool))          { s.send(resultHandler{changed: changed}) }
func (s *statement) Query(each func(driver.Row) bool) { s.send(resultHandler{each: each}) }

func (s *statement) send(e resultHandler) {
	if s.usesCrawlID {
		s.Int64(s.c.db.crawl)
	}
	s.c.send(s, e)
	clear(s.values)
}

// quoteIdentifier makes a name safe to put in SQL.
func quoteIdentifier(name string) string { return pgx.Identifier{name}.Sanitize() }
