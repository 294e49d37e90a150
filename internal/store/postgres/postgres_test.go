package postgres

import (
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

func TestMain(m *testing.M) {
	defer pgtest.Done()
	m.Run()
}

func withCrawl(t *testing.T, url string, use func(driver.Database)) error {
	t.Helper()
	s, err := NewServer(url)
	if err != nil {
		t.Fatal(err)
	}
	d, err := s.OpenForRun("c", driver.Options{})
	if err != nil {
		return err
	}
	use(d)
	return d.Close()
}

func TestFormats(t *testing.T) {
	server := pgtest.Shared(t)
	url := server.URL() + "&schema=formats"
	for _, step := range []struct{ sql, wantErr string }{
		{"SELECT 1", ""},
		{"CREATE TABLE formats.extra (); UPDATE formats.format SET version = 99", ""}, // a newer format that only adds
		{"UPDATE formats.format SET oldest = 99", "use a newer dogged"},
		{"DROP SCHEMA formats CASCADE; CREATE SCHEMA formats; CREATE TABLE formats.format ()", "not dogged's"},
	} {
		server.Rows(t, step.sql)
		err := withCrawl(t, url, func(driver.Database) {})
		if (err == nil) != (step.wantErr == "") || err != nil && !strings.Contains(err.Error(), step.wantErr) {
			t.Errorf("after %s: %v", step.sql, err)
		}
	}
}

func TestAPlainUserWithLaxSettingsStillCommitsDurably(t *testing.T) {
	server := pgtest.Shared(t)
	server.Rows(t,
		"CREATE ROLE plain LOGIN; ALTER ROLE plain SET synchronous_commit = off; ALTER ROLE plain SET default_transaction_isolation = serializable")
	url := strings.Replace(server.URL(), "dogged@", "plain@", 1)
	if err := withCrawl(t, url, nil); err == nil || !strings.Contains(err.Error(), "a schema of its own") {
		t.Errorf("with no right to create anything: %v", err)
	}
	server.Rows(t, "CREATE SCHEMA dogged AUTHORIZATION plain")
	var got string
	err := withCrawl(t, url, func(d driver.Database) {
		_ = d.Transact(driver.Write, func(s driver.Session) {
			s.Prepare("SELECT current_setting('synchronous_commit') || ', ' || current_setting('transaction_isolation')").
				Query(func(r driver.Row) bool {
					got = r.Text(0)
					return false
				})
		})
	})
	if got != "on, read committed" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
}
