package feed

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

func (fx *fixture) wantRows(sql string, want ...string) {
	fx.Helper()
	if got := pgtest.Shared(fx.T).Rows(fx.T, sql); !slices.Equal(got, want) {
		fx.Errorf("%s:\n got %q\nwant %q", sql, got, want)
	}
}

func typesOf(table string) string {
	return `SELECT string_agg(attname || ' ' || format_type(atttypid, NULL), ', ' ORDER BY attname) FROM pg_attribute
		WHERE attrelid = '` + table + `'::regclass AND attnum > 0 AND attname NOT IN ('_type', '_key')`
}

func TestAPostgreSQLTableGrowsAndWidens(t *testing.T) {
	pgtest.OnBothStores(t, func(t *testing.T, location string) {
		fx, table := newFixtureAt(t, location), "t"+strings.ToLower(rand.Text())
		feed := pgtest.Shared(t).URL() + "#meta=false#table=" + table
		fx.emit(`{"big":9007199254740993,"ok":true,"price":1,"code":7,"late":null,"nest":{"a":["\u0000","\\u0000","\ud800"]},"xmin":"a\u0000'\"","":1e99999}`)
		fx.must(fx.runFeeds(feed))
		fx.wantRows(typesOf(table),
			"_ text, big bigint, code bigint, late text, nest jsonb, ok boolean, price bigint, xmin_2 text")
		fx.emit(`{"price":0.1,"code":"x","late":5,"big":18446744073709551615}`)
		fx.must(fx.runFeeds(feed))
		fx.wantRows(typesOf(table),
			"_ text, big numeric, code text, late bigint, nest jsonb, ok boolean, price numeric, xmin_2 text")
		want := []string{`9007199254740993|t|1|7||{"a": ["�", "\\u0000", "�"]}|a�'"`, "18446744073709551615||0.1|x|5||"}
		rows := "SELECT big, ok, price, code, late, nest, xmin_2 FROM " + table + " ORDER BY _key"
		fx.wantRows(rows, want...)
		fx.wantRows("DROP TABLE " + table)
		fx.must(fx.runFeeds(feed))
		fx.wantRows(rows, want...)
	})
}

func TestAPostgreSQLTableOfTheUsersOwn(t *testing.T) {
	fx, url := newFixture(t), pgtest.Shared(t).URL()
	fx.wantRows(`CREATE SCHEMA shop; CREATE TABLE shop."My goods" (_type text, _key text, day date, note text DEFAULT 'mine', UNIQUE (_key, _type));
		INSERT INTO shop."My goods" VALUES ('t', '1.0', '2000-01-01', 'kept'); CREATE TABLE shop.other (a int); CREATE TABLE shop.keyless (_type text, _key text)`)
	fx.emit(`{"day":"2026-02-03"}`, `{}`)
	fx.must(fx.runFeeds(url + "#table=shop.My goods"))
	fx.wantRows(`SELECT day, note, _revision, extract(year FROM _observed_at) FROM shop."My goods" ORDER BY _key`,
		"2026-02-03|kept|1|2001", "|mine|1|2001")
	for table, want := range map[string]string{"other": "someone else's", "keyless": "primary key or unique index"} {
		if err := fx.runFeeds(url + "#table=shop." + table); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", table, err)
		}
	}
}

func TestKeysThatPostgreSQLCannotHoldStayDistinct(t *testing.T) {
	long := strings.Repeat("é", 5000)
	keys := []string{"a\x00", "a\xff", "a\uFFFD", long + "1", long + "2"}
	for i, key := range keys {
		keys[i] = indexableKey(key)
		if len(keys[i]) > 1100 || strings.ToValidUTF8(keys[i], "") != keys[i] || strings.Contains(keys[i], "\x00") {
			t.Errorf("%.20q became %q", key, keys[i])
		}
	}
	slices.Sort(keys)
	if len(slices.Compact(keys)) != 5 {
		t.Errorf("%q", keys)
	}
}
