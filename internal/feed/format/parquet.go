package format

import (
	"io"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// rowGroupSize is how many bytes of JSON records go into one row group, which is held in memory until it is written.
const rowGroupSize = 16 << 20

// parquetType returns the narrowest type that holds every value of a column exactly, and a converter to that type.
func parquetType(c Column) (parquet.Node, func(gjson.Result) parquet.Value) {
	only := func(kinds Kinds) bool { return c.Kinds != 0 && c.Kinds&^kinds == 0 }
	switch {
	case c.Name == "_observed_at":
		return parquet.Timestamp(parquet.Millisecond), func(v gjson.Result) parquet.Value {
			at, _ := time.Parse(TimeLayout, v.Str) // the feed wrote it in this layout
			return parquet.Int64Value(at.UnixMilli())
		}
	case only(KindBool):
		return parquet.Leaf(parquet.BooleanType), func(v gjson.Result) parquet.Value { return parquet.BooleanValue(v.Bool()) }
	case only(KindInt|KindBigInt|KindNegative) || c.Name == "_revision":
		return parquet.Int(64), func(v gjson.Result) parquet.Value { return parquet.Int64Value(v.Int()) }
	case only(KindInt | KindBigInt | KindUnsigned):
		return parquet.Uint(64), func(v gjson.Result) parquet.Value { return parquet.Int64Value(int64(v.Uint())) }
	case only(KindInt | KindNegative | KindFloat):
		return parquet.Leaf(parquet.DoubleType), func(v gjson.Result) parquet.Value { return parquet.DoubleValue(v.Num) }
	}
	return parquet.String(), func(v gjson.Result) parquet.Value { return parquet.ByteArrayValue([]byte(rawjson.Text(v))) }
}

func parquetTypeName(c Column) string {
	node, _ := parquetType(c)
	return node.Type().String()
}

// orderedGroup is a group whose fields keep their order. A parquet.Group alone would sort them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (o orderedGroup) Fields() []parquet.Field { return o.fields }

func writeParquet(out io.Writer, c Columns, objects Objects) error {
	if len(c) == 0 { // a Parquet file needs at least one column, even with no rows
		c = Columns{{Name: "_type"}}
	}
	schema := orderedGroup{Group: parquet.Group{}}
	converters := make([]func(gjson.Result) parquet.Value, len(c))
	for i := range c {
		var node parquet.Node
		node, converters[i] = parquetType(c[i])
		schema.Group[c[i].Name] = parquet.Optional(node)
		schema.fields = append(schema.fields, parquet.Group{c[i].Name: parquet.Optional(node)}.Fields()...)
	}
	w := parquet.NewWriter(out, parquet.NewSchema("item", schema), parquet.Compression(&parquet.Snappy),
		parquet.PageBufferSize(max(1<<10, min(256<<10, rowGroupSize/len(c)))))
	rows, held := []parquet.Row{make(parquet.Row, len(c))}, 0
	err := objects(func(object []byte) error {
		for i, value := range c.values(object) {
			rows[0][i] = parquet.NullValue().Level(0, 0, i)
			if value.Type != gjson.Null {
				rows[0][i] = converters[i](value).Level(0, 1, i)
			}
		}
		if _, err := w.WriteRows(rows); err != nil {
			return err
		}
		held += len(object)
		if held < rowGroupSize {
			return nil
		}
		held = 0
		return w.Flush()
	})
	if err != nil {
		return err
	}
	return w.Close()
}
