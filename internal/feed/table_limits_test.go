package feed

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

func (fx *fixture) wantError(err error, parts ...string) {
	fx.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			fx.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

// ownSchema creates a schema, and returns its name and the start of a feed's spec that has it as the search path.
func (fx *fixture) ownSchema() (schema, spec string) {
	schema = "s" + strings.ToLower(rand.Text())
	fx.wantRows("CREATE SCHEMA " + schema)
	return schema, pgtest.Shared(fx.T).URL() + "&search_path=" + schema + "#meta=false"
}

func TestAViewOnAColumnThatMustWidenIsNamed(t *testing.T) {
	fx := newFixture(t)
	schema, spec := fx.ownSchema()
	fx.emit(`{"price":11,"note":null}`)
	fx.must(fx.runFeeds(spec))
	fx.wantRows(fmt.Sprintf(`SET search_path = %s; CREATE VIEW notes AS SELECT note FROM items;
		CREATE VIEW cheap AS SELECT * FROM items; CREATE MATERIALIZED VIEW total AS SELECT sum(price) FROM items`, schema))
	fx.emit(`{"price":12,"note":"its first value is of the type that it has"}`)
	fx.must(fx.runFeeds(spec))
	fx.emit(`{"price":10.5}`)
	fx.wantError(fx.runFeeds(spec), `"price" must change from bigint to numeric`, "by materialized view total, view cheap; drop")
	fx.wantRows(fmt.Sprintf("DROP VIEW %s.cheap; DROP MATERIALIZED VIEW %[1]s.total", schema))
	fx.must(fx.runFeeds(spec))
	fx.wantRows("SELECT price FROM "+schema+".items ORDER BY _key", "11", "12", "10.5")
}

func TestATableMayHaveTheNameOfATypeOrAKeyword(t *testing.T) {
	fx := newFixture(t)
	schema, spec := fx.ownSchema()
	fx.emit(`{"a":1}`)
	for _, name := range []string{"name", "path", "date", "excluded", "Order"} {
		fx.must(fx.runFeeds(spec + "#table=" + name))
		fx.wantRows("SELECT a FROM "+schema+"."+quote(name), "1")
	}
	db, err := sqlite3.Open("out.db")
	fx.must(err)
	defer db.Close()
	fx.must(db.Exec("CREATE TABLE excluded (_type, _key, a, PRIMARY KEY (_type, _key)); INSERT INTO excluded VALUES ('t', '1.0', 0)"))
	fx.must(fx.runFeeds("out.db#table=excluded"))
	fx.must(db.Exec("DELETE FROM excluded WHERE a = 1"))
	if db.Changes() != 1 {
		t.Error("the row in SQLite was not updated")
	}
}

func TestLibpqsParametersWorkForTheStoreAndATable(t *testing.T) {
	const params = "&keepalives=1&keepalives_idle=30&keepalives_interval=0&keepalives_count=2&tcp_user_timeout=60000" +
		"&hostaddr=127.0.0.1&gssencmode=disable&fallback_application_name=mine&load_balance_hosts=random&sslcompression=0"
	// Nothing listens on the socket that host names, so only hostaddr can lead to the server.
	fx := newFixtureAt(t, pgtest.Store(t)+"&host="+t.TempDir()+params)
	schema, spec := fx.ownSchema()
	fx.wantRows("CREATE TABLE " + schema + ".items (_type text, _key text, app text DEFAULT current_setting('application_name')," +
		"UNIQUE (_type, _key))")
	fx.emit(`{}`)
	fx.must(fx.runFeeds(strings.Replace(spec, "#", params+"#", 1)))
	fx.wantRows("SELECT app FROM "+schema+".items", "mine")
}

func TestTooManyFieldsForATableAreRefused(t *testing.T) {
	fx := newFixture(t)
	schema, spec := fx.ownSchema()
	objects := make([]string, 2100)
	for i := range objects {
		objects[i] = fmt.Sprintf(`{"a":1,"f%d":1}`, i)
	}
	fx.emit(objects...)
	fx.wantError(fx.runFeeds(spec), "1,600 columns", "#fields=")
	fx.wantError(fx.runFeeds("out.db"), "2,000 columns", "#fields=")
	fx.must(fx.runFeeds(spec+"#fields=a", "out.db#fields=a"))
	fx.wantRows("SELECT sum(a) FROM "+schema+".items", "2100")
}

func TestAnExportIsNotHeldToTheServersTimeLimits(t *testing.T) {
	fx := newFixture(t)
	schema, spec := fx.ownSchema()
	fx.wantRows("CREATE TABLE " + schema + `.items (_type text, _key text, UNIQUE (_type, _key),
		idle text DEFAULT current_setting('idle_in_transaction_session_timeout'),
		statement text DEFAULT current_setting('statement_timeout'))`)
	fx.emit(`{}`)
	spec = strings.Replace(spec, "#", "&idle_in_transaction_session_timeout=1min&statement_timeout=1min#", 1)
	_, err := Export(fx.parse(spec), fx.Config)
	fx.must(err)
	fx.wantRows("SELECT idle, statement FROM "+schema+".items", "0|0")
}
