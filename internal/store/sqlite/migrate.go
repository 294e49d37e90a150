package sqlite

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
)

//go:embed migrations/*.sql jobs/*.sql
var migrationFiles embed.FS

// A schema is a list of migration files, in which file i upgrades a database from format i to format i+1.
var (
	crawlSchema, _ = fs.Glob(migrationFiles, "migrations/*.sql")
	jobsSchema, _  = fs.Glob(migrationFiles, "jobs/*.sql")
)

// format returns the file's format, or an error if this program is too old for it.
func (c *conn) format(migrations []string) (int, error) {
	var format, oldest int64
	err := c.read(func() {
		if format = c.queryInt("PRAGMA user_version"); format > 0 {
			oldest = c.queryInt("SELECT oldest FROM format")
		}
	})
	if err == nil && int(oldest) > len(migrations) {
		err = crawl.WithRemedy(fmt.Errorf("%s is in store format %d and this dogged knows only up to %d",
			c.path, format, len(migrations)), "use a newer dogged")
	}
	return int(format), err
}

// checkFormat accepts every released format, so that a store can be read without being changed.
func (c *database) checkFormat(migrations []string) error {
	format, err := c.reader.format(migrations)
	if err == nil && format == 0 { // its first run died before storing anything
		return driver.ErrNoCrawl
	}
	c.isOutdated = format < len(migrations)
	return err
}

func (c *conn) migrate(migrations []string) error {
	format, err := c.format(migrations)
	if err != nil {
		return err
	}
	if format == 0 {
		if err := c.useWAL(); err != nil {
			return c.wrapError("create", err)
		}
	}
	for ; format < len(migrations); format++ {
		script, err := migrationFiles.ReadFile(migrations[format])
		if err != nil {
			return err
		}
		err = c.write(func() { c.Fail(c.db.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", script, format+1))) })
		if err != nil {
			return err
		}
	}
	return nil
}

// useWAL switches a new database to WAL mode. It also enables incremental vacuum, which lets the file shrink after a prune
// and can be enabled only on a new database. It retries by itself, because SQLite's busy timeout does not wait for a reader
// here.
func (c *conn) useWAL() error {
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		err := c.db.Exec("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
		if !errors.Is(err, sqlite3.BUSY) || time.Now().After(deadline) {
			return err
		}
	}
}
