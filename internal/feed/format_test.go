package feed

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/parquet-go/parquet-go"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestFormatsResume(t *testing.T) {
	fx := newFixture(t)
	want := map[string][2]string{
		"out.json": {"[\n]\n", "[\n" + `{"a b":"<\t\u0001>","n":[1,{"x":null}]}` + ",\n" + `{"a b":"x,y"}` + "\n]\n"},
		"out.tsv":  {"", "a b\tn\n\"<\t\x01>\"\t\"[1,{\"\"x\"\":null}]\"\nx,y\t\n"},
		"out.xml": {`<?xml version="1.0" encoding="UTF-8"?>` + "\n<items>\n</items>\n", `<?xml version="1.0" encoding="UTF-8"?>
<items>
<item><field name="a b">&lt;&#x9;` + "\uFFFD" + `&gt;</field><n><value>1</value><value><x null="true"/></value></n></item>
<item><field name="a b">x,y</field></item>
</items>
`},
	}
	write := func() {
		for name := range want {
			fx.must(fx.runFeeds(name + "#meta=false"))
		}
	}
	write()
	for name, contents := range want {
		fx.wantFile(name, contents[0])
	}
	fx.emit(`{"a b":"<\t\u0001>","n":[1,{"x":null}]}`)
	write()
	fx.emit(`{"a b":"x,y"}`)
	write()
	for name, contents := range want {
		fx.wantFile(name, contents[1])
	}
}

func TestTypesAndFields(t *testing.T) {
	fx := newFixture(t)
	fx.Types = []crawl.ItemType{{Name: "t", Fields: []string{"a", "b"}}, {Name: "u", Fields: []string{"c"}}}
	fx.emit(`{"a":1,"b":2}`, `{"a":3}`)
	fx.must(fx.runFeeds("some.jsonl#fields=b,_key", "none.csv#types=u#meta=false", "{crawl}-{window}.csv#fields=a"))
	fx.wantFile("some.jsonl", `{"b":2,"_key":"1.0"}`+"\n"+`{"b":null,"_key":"1.1"}`+"\n")
	fx.wantFile("none.csv", "c\n")
	fx.wantFile("c-1.csv", "a\n1\n3\n")
	if err := fx.parse("x.csv#types=t#fields=c")[0].Check(fx.Types); err == nil {
		t.Error("a field of another type was accepted")
	}
}

func TestParquetColumnsAreTyped(t *testing.T) {
	fx := newFixture(t)
	fx.emit(`{"z":1,"f":100000000000000000,"u":1,"b":true,"mixed":1,"wide":9007199254740993,"none":null}`,
		`{"z":-9007199254740993,"f":0.5,"u":18446744073709551615,"b":null,"mixed":"x","wide":0.5,"late":{"a":1}}`)
	fx.must(fx.runFeeds("out.parquet#fields=z,f,u,b,mixed,wide,none,late,_observed_at"))
	file, err := os.Open("out.parquet")
	fx.must(err)
	defer file.Close()
	reader := parquet.NewReader(file)
	var types []string
	for _, field := range reader.Schema().Fields() {
		types = append(types, field.Name()+" "+field.Type().String())
	}
	const want = "z INT(64,true), f DOUBLE, u INT(64,false), b BOOLEAN, mixed STRING, wide STRING, none STRING, late STRING, " +
		"_observed_at TIMESTAMP(isAdjustedToUTC=true,unit=MILLIS)"
	rows := make([]parquet.Row, 2)
	if n, _ := reader.ReadRows(rows); n != 2 || strings.Join(types, ", ") != want {
		t.Fatalf("%d rows of %q", n, types)
	}
	got := fmt.Sprint(rows[1][0].Int64(), rows[1][2].Uint64(), rows[0][5], rows[1][7])
	if got != `-9007199254740993 18446744073709551615 9007199254740993 {"a":1}` {
		t.Errorf("got %s", got)
	}
}

func (fx *fixture) query(db *sqlite3.Conn, sql string) string {
	fx.Helper()
	rows, _, err := db.Prepare(sql)
	fx.must(err)
	defer rows.Close()
	var cells []string
	for rows.Step() {
		for i := range rows.ColumnCount() {
			cells = append(cells, rows.ColumnText(i))
		}
	}
	return strings.Join(cells, "|")
}

func TestTable(t *testing.T) {
	const spec = `out.db#table=a"b#meta=false`
	fx := newFixture(t)
	fx.emit(`{"n":9223372036854775807,"N":"007","x\"; DROP TABLE mine; --":[1]}`)
	fx.mustCrash(spec, 1) // the row is committed, but the cursor is not
	db, err := sqlite3.Open("out.db")
	fx.must(err)
	defer db.Close()
	fx.must(db.Exec(`CREATE TABLE mine (a); ALTER TABLE "a""b" ADD COLUMN note; UPDATE "a""b" SET note = 'kept'`))
	fx.emit(`{"n":18446744073709551615,"oid":0.5}`)
	fx.must(fx.runFeeds(spec))
	if got := fx.query(db, `SELECT *, typeof(n) FROM "a""b" ORDER BY _key`); got !=
		"t|1.0|9223372036854775807|007|[1]|kept||integer|t|2.0|18446744073709551615||||0.5|text" {
		t.Errorf("got %s", got)
	}
	fx.must(db.Exec(`DROP TABLE "a""b"`))
	fx.must(fx.runFeeds(spec))
	if got := fx.query(db, `SELECT count(*) FROM "a""b"`); got != "2" {
		t.Errorf("%s rows after the table was dropped", got)
	}
	if err := fx.runFeeds("out.db#table=mine"); err == nil || !strings.Contains(err.Error(), "someone else's") {
		t.Errorf("got %v", err)
	}
}

func TestSpecs(t *testing.T) {
	for text, want := range map[string]string{
		"a#1.jsonl": "", "x#a.b=c.csv": "", "out#format=csv": "", "s3://bucket/a-{batch}.tsv.zst#batch_size=5MB": "",
		"out.xlsx": "no known format", "a.csv#mta=false": `did you mean "meta"`, "a.csv#meta=nope": "true or false",
		"a.csv#meta=false&raw=true": "its own #", "a.parquet.gz": "only text formats", "a.csv#batch_items=5": "{batch}",
		"a-{bach}.csv": `did you mean "{batch}"`, "{batch}/a.csv": "own name", "s3://bucket/a.db": "one local file",
		"https:/a.test/s3cret.json": "a feed goes to", "a.csv#raw": "has no value",
		"a.csv#fields=a,,b": "different names", "s3://me:s3cret@bucket/a.csv": "AWS_ACCESS_KEY_ID",
		"ftp://me:s3cret@a.test/a.csv": "a feed goes to", "https://a.test/s3cret#batch_age=0": "more than 0",
	} {
		_, err := Parse(text)
		if (err == nil) != (want == "") ||
			err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret")) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
