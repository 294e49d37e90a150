package feed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed/format"
)

// postgresColumn describes a column. dogged changes a column's type only if its comment is addedComment or emptyComment.
type postgresColumn struct{ sqlType, comment string }

const (
	addedComment = "added by dogged"
	emptyComment = "added by dogged, which has yet to see a value"
)

var postgresColumnRules = columnRules{reserved: []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}, limit: 1600}

// columnsInOrder returns the feed's columns: the items' own fields sorted by name, and then the meta fields.
func (t *postgresTable) columnsInOrder() []string {
	return slices.SortedFunc(maps.Values(t.TableColumns), func(a, b string) int {
		return cmp.Or(slices.Index(crawl.MetaFields, a)-slices.Index(crawl.MetaFields, b), strings.Compare(a, b))
	})
}

var kindsOfType = map[string]format.Kinds{
	"boolean": format.KindBool, "bigint": format.KindInt, "numeric": format.KindFloat, "jsonb": format.KindNested,
}

func typeFor(column string, kinds format.Kinds) string {
	const integers = format.KindInt | format.KindBigInt | format.KindNegative
	switch {
	case column == "_observed_at":
		return "timestamp with time zone"
	case kinds == 0:
	case kinds == format.KindBool:
		return "boolean"
	case kinds == format.KindNested:
		return "jsonb"
	case kinds&^integers == 0:
		return "bigint"
	case kinds&^(integers|format.KindUnsigned|format.KindFloat) == 0:
		return "numeric"
	}
	return "text"
}

// ensureColumn adds the column if it is missing. If dogged added the column earlier and its type is too narrow for the
// waiting rows, ensureColumn widens the type.
func (t *postgresTable) ensureColumn(column string) error {
	has, kinds := t.columns[column], t.kinds[column]
	if has.comment == addedComment {
		kinds |= cmp.Or(kindsOfType[has.sqlType], format.KindText)
	}
	want := postgresColumn{typeFor(column, kinds), addedComment}
	if kinds == 0 {
		want.comment = emptyComment
	}
	var err error
	switch {
	case has.sqlType == "":
		_, err = t.exec("ALTER TABLE " + t.quotedName() + " ADD COLUMN " + quote(column) + " " + want.sqlType)
	case has == want || has.comment != emptyComment && (has.comment != addedComment || kindsOfType[has.sqlType] == 0):
		return nil
	case has.sqlType != want.sqlType:
		err = t.changeType(column, has.sqlType, want.sqlType)
	}
	if err != nil {
		return err
	}
	t.columns[column] = want
	_, err = t.exec("COMMENT ON COLUMN " + t.quotedName() + "." + quote(column) + " IS '" + want.comment + "'")
	return err
}

// changeType changes a column's type. PostgreSQL refuses that while a view uses the column. The view is not dropped and
// created again here, since that would lose its owner, its grants and whatever is built on it.
func (t *postgresTable) changeType(column, from, to string) error {
	rows, err := t.exec(`SELECT DISTINCT pg_describe_object('pg_class'::regclass, r.ev_class, 0)
		FROM pg_depend d JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid AND r.rulename = '_RETURN'
		JOIN pg_attribute a ON d.refclassid = 'pg_class'::regclass AND a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
		WHERE a.attrelid = to_regclass($1) AND a.attname = $2 ORDER BY 1`, []byte(t.quotedName()), []byte(column))
	if err != nil {
		return err
	}
	need := fmt.Sprintf("the column %q must change from %s to %s for a new value", column, from, to)
	if len(rows) > 0 {
		return fmt.Errorf("%s, but is used by %s; drop each such view, run the same command, and create the view again",
			need, bytes.Join(slices.Concat(rows...), []byte(", ")))
	}
	_, err = t.exec(fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s TYPE %s USING %[2]s::%[3]s", t.quotedName(), quote(column), to))
	if err != nil && !errors.As(err, new(transientError)) {
		return fmt.Errorf("%s: %w; remove what prevents that, or change the column yourself", need, err)
	}
	return err
}
