// Package postgres stores crawls in one schema of a PostgreSQL database, where many processes can work on the same crawl.
// It relies on no session state between transactions, so it works behind a connection pooler.
package postgres

import (
	"cmp"
	"errors"
	"hash/crc32"
	"log/slog"
	"math/rand/v2"
	"regexp"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/sys/pgurl"
)

// Server is a store in one schema of a PostgreSQL database.
type Server struct {
	*pgurl.Address
	schema string
}

var schemaName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`)

// NewServer returns the store at a URL, without connecting. The URL's "schema" parameter defaults to dogged.
func NewServer(url string) (*Server, error) {
	address, err := pgurl.Parse(url)
	if err != nil {
		return nil, err
	}
	s := &Server{address, cmp.Or(address.TakeParam("schema"), "dogged")}
	if !schemaName.MatchString(s.schema) {
		return nil, errors.New("a schema's name has up to 63 small letters, digits and underscores, and starts with no digit")
	}
	return s, nil
}

func (s *Server) newDatabase(o driver.Options) *database {
	o.StallTimeout = min(cmp.Or(o.StallTimeout, maxStall), maxStall)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	d := &database{server: s, Options: o, handleID: rand.Int64()}
	d.reader, d.writer, d.renewer = newConn(d), newConn(d), newConn(d)
	return d
}

// maxStall is the default and the upper limit of [driver.Options.StallTimeout].
const maxStall = 3 * time.Second

// lockKey returns the key of the advisory lock that serialises a crawl's writers. Crawl 0 stands for the schema itself.
func (s *Server) lockKey(crawl int64) int64 {
	return int64(crc32.ChecksumIEEE([]byte("dogged "+s.schema))>>1)<<32 | crawl%driver.IDsPerCrawl<<31 | crawl/driver.IDsPerCrawl
}

// jobsID is the id that the job queue uses in place of a crawl's id.
const jobsID = 1

// plainName is SQL for a crawl's name without the note that keeps release 0.1.0 from finding it. See migration 3.
const plainName = "split_part(name, ' ', 1)"

// Names lists the crawls.
func (s *Server) Names() (names []string, err error) {
	d := s.newDatabase(driver.Options{})
	defer d.Close()
	if format, err := d.format(); format == 0 || err != nil {
		return nil, err
	}
	err = d.Transact(driver.Read, func(r driver.Session) {
		names = nil
		r.Prepare("SELECT " + plainName + ` FROM crawls ORDER BY name COLLATE "C"`).Query(func(row driver.Row) bool {
			names = append(names, row.Text(0))
			return true
		})
	})
	return names, err
}

// OpenForRun opens a crawl for a run, creating or migrating the schema as needed.
func (s *Server) OpenForRun(name string, o driver.Options) (driver.Database, error) {
	d := s.newDatabase(o)
	err := d.migrate()
	var id int64
	for err == nil && id == 0 {
		if id, err = d.findCrawl(name); id == 0 && err == nil {
			err = d.Transact(driver.Write, func(w driver.Session) {
				insert := w.Prepare(`INSERT INTO crawls (id, name, last_place)
					SELECT id, convert_from(?, 'UTF8') || ' (needs dogged 0.2.0 or later)', id
					FROM (SELECT nextval('crawl_numbers') * ? AS id) AS next ON CONFLICT DO NOTHING`)
				insert.Text(name)
				insert.Int64(driver.IDsPerCrawl)
				insert.Exec(nil)
			})
		}
	}
	if err == nil {
		// Remove the receipts that crashed processes have left behind.
		err = d.Transact(driver.Write, func(w driver.Session) {
			w.Prepare("DELETE FROM receipts WHERE made < clock_timestamp() - interval '30 days'").Exec(nil)
		})
	}
	return d.bindTo(id, err)
}

// Open opens a crawl that exists.
func (s *Server) Open(name string) (driver.Database, error) {
	d := s.newDatabase(driver.Options{})
	if err := d.checkFormat(); err != nil {
		return d.bindTo(0, err)
	}
	id, err := d.findCrawl(name)
	if err == nil && id == 0 {
		err = driver.ErrNoCrawl
	}
	return d.bindTo(id, err)
}

// OpenJobsForServer opens the job queue, creating or migrating the schema as needed.
func (s *Server) OpenJobsForServer(o driver.Options) (driver.Database, error) {
	d := s.newDatabase(o)
	return d.bindTo(jobsID, d.migrate())
}

// OpenJobs opens the job queue of a schema that exists.
func (s *Server) OpenJobs() (driver.Database, error) {
	d := s.newDatabase(driver.Options{})
	return d.bindTo(jobsID, d.checkFormat())
}

func (d *database) findCrawl(name string) (id int64, err error) {
	err = d.Transact(driver.Read, func(r driver.Session) {
		query := r.Prepare("SELECT id FROM crawls WHERE " + plainName + " = convert_from(?, 'UTF8')")
		query.Text(name)
		query.Query(func(row driver.Row) bool {
			id = row.Int64(0)
			return false
		})
	})
	return id, err
}

// bindTo finishes opening d for a crawl. If err is set, it closes d and returns the error instead.
func (d *database) bindTo(crawl int64, err error) (driver.Database, error) {
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	d.crawl = crawl
	return d, nil
}
