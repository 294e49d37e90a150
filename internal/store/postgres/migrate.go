package postgres

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations[i] upgrades a schema from format i to format i+1.
var migrations, _ = fs.Glob(migrationFiles, "migrations/*.sql")

const minServerVersion = 15

// oldestReleased is the format from which on a store can be read without being migrated.
const oldestReleased = 2

// schemaState is what inspectSchema found out about the server and the schema.
type schemaState struct {
	serverVersion, format, oldest int64
	exists                        bool
	tables                        int64
}

func (c *conn) inspectSchema() (f schemaState) {
	// Query the catalogue's tables directly. The catalogue cache may not show what was created while we waited for the
	// lock.
	query := c.Prepare(`SELECT current_setting('server_version_num')::int / 10000, count(n.oid), count(c.oid),
		count(c.oid) FILTER (WHERE c.relname IN ('format', 'crawl_numbers'))
		FROM pg_namespace n LEFT JOIN pg_class c ON c.relnamespace = n.oid WHERE n.nspname = convert_from(?, 'UTF8')`)
	query.Text(c.db.server.schema)
	var ours bool
	query.Query(func(r driver.Row) bool {
		f.serverVersion, f.exists, f.tables, ours = r.Int64(0), r.Int64(1) > 0, r.Int64(2), r.Int64(3) == 2
		return false
	})
	c.Wait()
	if ours {
		query = c.Prepare("SELECT version, oldest FROM " + quoteIdentifier(c.db.server.schema) + ".format")
		query.Query(func(r driver.Row) bool {
			f.format, f.oldest = r.Int64(0), r.Int64(1)
			return false
		})
		c.Wait()
	}
	return f
}

func (f schemaState) check(s *Server) error {
	switch {
	case f.serverVersion < minServerVersion:
		return fmt.Errorf("%s is PostgreSQL %d; dogged needs %d or later", s, f.serverVersion, minServerVersion)
	case f.format == 0 && f.tables > 0:
		return fmt.Errorf("the schema %s of %s holds tables that are not dogged's; name another with ?schema=NAME", s.schema, s)
	case int(f.oldest) > len(migrations):
		return fmt.Errorf("%s is in store format %d and this dogged knows only up to %d; use a newer dogged",
			s, f.format, len(migrations))
	}
	return nil
}

// format returns the schema's format, which is 0 if it has none, or an error if this program cannot use it.
func (d *database) format() (int, error) {
	var f schemaState
	if err := d.Transact(driver.Read, func(driver.Session) { f = d.reader.inspectSchema() }); err != nil {
		return 0, err
	}
	return int(f.format), f.check(d.server)
}

func (d *database) checkFormat() error {
	format, err := d.format()
	switch {
	case err != nil:
		return err
	case format == 0:
		return driver.ErrNoCrawl
	case format < oldestReleased:
		return fmt.Errorf("%s is in store format %d; run a crawl command once to bring it to %d",
			d.server, format, len(migrations))
	}
	d.isOutdated = format < len(migrations)
	return nil
}

// migrate applies each migration in its own transaction, under the schema's lock, so that any number of workers can start
// together.
func (d *database) migrate() error {
	for {
		if format, err := d.format(); err != nil || format >= len(migrations) {
			return err
		}
		w := d.writer
		err := d.Transact(driver.BackgroundWrite, func(driver.Session) {
			f := w.inspectSchema()
			w.Fail(f.check(d.server))
			if int(f.format) >= len(migrations) || w.err != nil {
				return
			}
			script, err := migrationFiles.ReadFile(migrations[f.format])
			w.Fail(err)
			steps := []string{string(script), "UPDATE format SET version = " + strconv.FormatInt(f.format+1, 10)}
			if !f.exists { // IF NOT EXISTS would need the CREATE privilege even if the schema exists
				steps = slices.Insert(steps, 0, "CREATE SCHEMA "+quoteIdentifier(d.server.schema))
			}
			w.execScript(strings.Join(steps, ";\n"))
		})
		if err != nil {
			return err
		}
	}
}

// execScript runs SQL that cannot be prepared.
func (c *conn) execScript(sql string) {
	c.Wait()
	if c.err == nil {
		c.failConn(c.pg.Exec(context.Background(), sql).Close())
	}
}
