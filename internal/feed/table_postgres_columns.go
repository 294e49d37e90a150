package feed

import (
	"cmp"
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

var systemColumns = []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}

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
	change := "ALTER COLUMN %[1]s TYPE %[2]s USING %[1]s::%[2]s"
	switch {
	case has.sqlType == "":
		change = "ADD COLUMN %s %s"
	case has == want || has.comment != emptyComment && (has.comment != addedComment || kindsOfType[has.sqlType] == 0):
		return nil
	}
	t.columns[column] = want
	_, err := t.exec("ALTER TABLE " + t.quotedName() + " " + fmt.Sprintf(change, quote(column), want.sqlType))
	if err == nil {
		_, err = t.exec("COMMENT ON COLUMN " + t.quotedName() + "." + quote(column) + " IS '" + want.comment + "'")
	}
	return err
}
