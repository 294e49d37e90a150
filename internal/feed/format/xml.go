package format

import (
	"bytes"
	"encoding/xml"
	"regexp"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// xmlItems is an <items> element with one <item> on each line.
type xmlItems struct{}

func newXML(bool) textFormat { return xmlItems{} }

func (xmlItems) head(out []byte, _ Columns) []byte { return append(out, xml.Header+"<items>\n"...) }
func (xmlItems) tail() string                      { return "</items>\n" }

func (xmlItems) record(out, object []byte, _ Columns, _ bool) []byte {
	b := bytes.NewBuffer(out)
	writeElement(b, "item", gjson.ParseBytes(object))
	b.WriteByte('\n')
	return b.Bytes()
}

// xmlName matches the element names that every XML parser accepts. Any other field is written as <field name="…">.
var xmlName = regexp.MustCompile(`^[A-Za-z_À-ÖØ-öø-ÿ][A-Za-z0-9_.À-ÖØ-öø-ÿ-]*$`)

func writeElement(b *bytes.Buffer, name string, value gjson.Result) {
	b.WriteByte('<')
	if !xmlName.MatchString(name) {
		b.WriteString(`field name="`)
		_ = xml.EscapeText(b, []byte(name)) // writing to a buffer cannot fail
		b.WriteByte('"')
		name = "field"
	} else {
		b.WriteString(name)
	}
	switch value.Type {
	case gjson.Null:
		b.WriteString(` null="true"/>`)
		return
	case gjson.JSON:
		b.WriteByte('>')
		isList := value.IsArray()
		value.ForEach(func(key, member gjson.Result) bool {
			if isList {
				key.Str = "value"
			}
			writeElement(b, key.Str, member)
			return true
		})
	default:
		b.WriteByte('>')
		_ = xml.EscapeText(b, []byte(rawjson.Text(value)))
	}
	b.WriteString("</" + name + ">")
}
