package pgtest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
)

// fastSettings trade durability for speed. They are for servers that need not survive a power loss.
var fastSettings = []string{"fsync=off", "full_page_writes=off", "shared_buffers=64MB", "max_connections=200"}

var (
	shared      *Server
	startShared = sync.OnceValue(func() (err error) { shared, err = Start(fastSettings...); return err })
	schemas     atomic.Int64
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requirePostgres(t testing.TB) {
	t.Helper()
	_, err := findProgram("initdb")
	need.That(t, "PostgreSQL", err)
}

// Shared returns the server that a package's tests share. Its TestMain must call [Done].
func Shared(t testing.TB) *Server {
	t.Helper()
	requirePostgres(t)
	must(t, startShared())
	return shared
}

// Done stops the shared server, if a test has started it.
func Done() {
	if shared != nil {
		_ = shared.Stop() // at worst a temporary folder is left behind
	}
}

// Own starts a server for this test alone, so the test may crash it.
func Own(t testing.TB, settings ...string) *Server {
	t.Helper()
	requirePostgres(t)
	s, err := Start(settings...)
	must(t, err)
	t.Cleanup(func() { must(t, s.Stop()) })
	return s
}

// Own17 is like [Own], for a test that needs PostgreSQL 17 or newer. If the installed one is older, $DOGGED_TEST_POSTGRES17 is
// the folder of a newer one's programs.
func Own17(t testing.TB, settings ...string) *Server {
	t.Helper()
	const what = "PostgreSQL 17 or newer"
	bin := os.Getenv("DOGGED_TEST_POSTGRES17")
	program, err := findProgram(filepath.Join(bin, "postgres"))
	need.That(t, what, err)
	version, err := exec.Command(program, "--version").Output()
	must(t, err)
	var major int
	_, err = fmt.Sscanf(string(version), "postgres (PostgreSQL) %d", &major)
	must(t, err)
	if major < 17 {
		need.That(t, what, fmt.Errorf("%s is of version %d", program, major))
	}
	s, err := startFrom(bin, append(settings, fastSettings...))
	must(t, err)
	t.Cleanup(func() { must(t, s.Stop()) })
	return s
}

// Fresh returns the URL of a new, empty store on the server at address. Each store has a schema of its own.
func Fresh(address string) string { return fmt.Sprint(URLAt(address), "&schema=test_", schemas.Add(1)) }

// Store returns the URL of a new, empty store.
func Store(t testing.TB) string {
	t.Helper()
	return Fresh(Shared(t).Address())
}

// PooledStore is like [Store], but connects through PgBouncer.
func PooledStore(t testing.TB) string {
	t.Helper()
	_, err := findProgram("pgbouncer")
	need.That(t, "PgBouncer", err)
	address, stop, err := Shared(t).Pooler()
	must(t, err)
	t.Cleanup(func() { must(t, stop()) })
	return Fresh(address)
}

// OnBothStores runs test twice: with the location of a new SQLite store, and of a new PostgreSQL store.
func OnBothStores(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, t.TempDir()) })
	t.Run("postgres", func(t *testing.T) { test(t, Store(t)) })
}

// Dump returns SQL that recreates a schema and its rows.
func (s *Server) Dump(t testing.TB, schema string) []byte {
	t.Helper()
	dump, err := command(s.dir, "pg_dump", "--no-owner", "--inserts", "--rows-per-insert=100", "--schema", schema, s.URL())
	must(t, err)
	sql, err := dump.Output()
	must(t, err)
	return regexp.MustCompile(`(?m)^(--|\\).*\n|^\n`).ReplaceAll(sql, nil) // drop comments, psql commands and blank lines
}

// Rows runs SQL, and returns each row of its last result as psql would, with | between the values.
func (s *Server) Rows(t testing.TB, sql string) (rows []string) {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), s.URL())
	must(t, err)
	defer conn.Close(t.Context())
	results, err := conn.Exec(t.Context(), sql).ReadAll()
	must(t, err)
	for _, row := range results[len(results)-1].Rows {
		rows = append(rows, string(bytes.Join(row, []byte("|"))))
	}
	return rows
}
