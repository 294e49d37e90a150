package charset

import (
	"bufio"
	"bytes"
	"io"

	htmlcharset "golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewXMLReader returns an XML document as UTF-8. A document is in the charset that it declares, unless it starts with a BOM.
// Otherwise it is read like any text file, in UTF-8 or Windows-1252.
func NewXMLReader(r io.Reader) (io.Reader, error) {
	raw := bufio.NewReader(r)
	start, _ := raw.Peek(prescan) // an error here comes up again at the next read
	if declared := declaredInXML(bytes.TrimSpace(start)); declared != nil && declared != unicode.UTF8 {
		label, _ := htmlindex.Name(declared) // it knows every charset that lookup returns
		return htmlcharset.NewReaderLabel(label, raw)
	}
	return &tagReader{raw: bufio.NewReader(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)))}, nil
}

// tagReader decodes a tag at a time, since a document may be all on one line.
type tagReader struct {
	raw     *bufio.Reader
	decoded []byte
	err     error
}

func (t *tagReader) Read(p []byte) (int, error) {
	if len(t.decoded) == 0 && t.err == nil {
		t.decoded, t.err = t.raw.ReadBytes('>')
		t.decoded = decodePlain(t.decoded)
	}
	if len(t.decoded) == 0 {
		return 0, t.err
	}
	n := copy(p, t.decoded)
	t.decoded = t.decoded[n:]
	return n, nil
}
