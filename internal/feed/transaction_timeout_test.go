package feed

import (
	"slices"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

func TestTheStoreAndAnExportOutlastTransactionTimeout(t *testing.T) {
	server := pgtest.Own17(t)
	url := server.URL() + "&transaction_timeout=1s"
	fx := newFixtureAt(t, url+"&schema=store")
	// A sequence is not rolled back, so it counts the tries. Only the store's first try and the export's are slow.
	server.Rows(t, `CREATE SEQUENCE tries;
		CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS
			$$ BEGIN IF nextval('public.tries') <= 2 THEN PERFORM pg_sleep(1.1); END IF; RETURN NEW; END $$;
		CREATE TABLE items (_type text, _key text, UNIQUE (_type, _key));
		CREATE TRIGGER linger BEFORE INSERT ON items FOR EACH ROW EXECUTE FUNCTION linger();
		CREATE TRIGGER linger BEFORE INSERT ON store.items FOR EACH ROW EXECUTE FUNCTION linger()`)
	fx.emit(`{"a":7}`)
	_, err := Export(fx.parse(url+"#table=items"), fx.Config)
	fx.must(err)
	if got := server.Rows(t, "SELECT a, last_value FROM items, tries"); !slices.Equal(got, []string{"7|2"}) {
		t.Errorf("the item and the number of tries are %q", got)
	}
}
