package feed

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed/format"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

type rowKey struct{ itemType, key string }

// addRow queues a record as the row of its item, replacing any row that is already waiting for that item.
func (t *postgresTable) addRow(r *crawl.Record, object []byte) (err error) {
	key := rowKey{indexableKey(r.Type), indexableKey(r.Key)}
	row := rawjson.AppendString([]byte(`{"_type":`), key.itemType)
	row = rawjson.AppendString(append(row, `,"_key":`...), key.key)
	rawjson.EachField(object, func(field string, value gjson.Result) {
		if err != nil || slices.Contains(keyColumns, field) {
			return
		}
		if _, ok := t.TableColumns[field]; !ok {
			const maxLength = 56 // PostgreSQL allows 63 bytes; this leaves room for a suffix such as _2
			plain := strings.ReplaceAll(field, "\x00", "")
			plain = cmp.Or(strings.ToValidUTF8(plain[:min(len(plain), maxLength)], ""), "_")
			err = t.addColumnFor(field, plain, slices.Collect(maps.Keys(t.columns)), postgresColumnRules)
		}
		column := t.TableColumns[field]
		row = appendStorable(append(rawjson.AppendString(append(row, ','), column), ':'), value)
		t.kinds[column] |= format.KindOf(value)
		if isOversizedNumber(value) {
			t.kinds[column] |= format.KindText
		}
	})
	t.rows[key] = append(row, '}')
	t.size += len(row)
	return err
}

// indexableKey returns key unchanged if PostgreSQL can store and index it. A key that is too long, or has NUL or invalid
// UTF-8, is shortened and cleaned, and ends in a hash so that it stays distinct from other keys.
func indexableKey(key string) string {
	const maxLength = 1000
	plain := strings.ToValidUTF8(strings.ReplaceAll(key[:min(len(key), maxLength)], "\x00", "\uFFFD"), "\uFFFD")
	if plain == key {
		return key
	}
	return fmt.Sprintf("%s…%.16x", strings.ToValidUTF8(plain[:min(len(plain), maxLength)], ""), sha256.Sum256([]byte(key)))
}

var longExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)

// isOversizedNumber reports whether v is a number that PostgreSQL might refuse.
func isOversizedNumber(v gjson.Result) bool {
	return v.Type == gjson.Number && (len(v.Raw) > 1000 || longExponent.MatchString(v.Raw))
}

// appendStorable appends v as JSON that PostgreSQL accepts. Each NUL or unpaired surrogate becomes U+FFFD, and an
// oversized number becomes a string.
func appendStorable(out []byte, v gjson.Result) []byte {
	switch {
	case v.Type == gjson.String:
		return rawjson.AppendString(out, strings.ReplaceAll(v.Str, "\x00", "\uFFFD"))
	case isOversizedNumber(v):
		return rawjson.AppendString(out, v.Raw)
	case v.Type != gjson.JSON:
		return append(out, v.Raw...)
	}
	out = append(out, v.Raw[0])
	start := len(out)
	v.ForEach(func(name, member gjson.Result) bool {
		if len(out) > start {
			out = append(out, ',')
		}
		if v.IsObject() {
			out = append(appendStorable(out, name), ':')
		}
		out = appendStorable(out, member)
		return true
	})
	return append(out, v.Raw[len(v.Raw)-1])
}
