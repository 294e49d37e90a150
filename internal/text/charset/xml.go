package charset

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"regexp"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dogged-crawler/dogged/internal/text/mediatype"
)

// declarationReach is how far into a document its declaration may be. It belongs at the very start, but servers print blank
// lines and warnings before it.
const declarationReach = 4096

var xmlDeclaration = regexp.MustCompile(`^<\?xml\s[^>]*encoding\s*=\s*(?:"([^"]*)"|'([^']*)')`)

func declaredInXML(body []byte) encoding.Encoding {
	head := body[:min(len(body), declarationReach)]
	start := bytes.Index(head, []byte("<?xml"))
	if start < 0 {
		return nil
	}
	// Further into a document, it is the declaration of something embedded, such as an SVG image.
	before := bytes.ToLower(head[:start])
	for _, mark := range []string{"<![cdata[", "<html", "<!doctype", "<body", "<div"} {
		if bytes.Contains(before, []byte(mark)) {
			return nil
		}
	}
	return lookupDeclared(submatch(xmlDeclaration, string(head[start:])))
}

// NewXMLReader returns an XML document, or a text that was served in place of one, as UTF-8. As RFC 7303 says, the charset
// comes from the BOM, then the Content-Type, then the declaration.
//
// Servers add UTF-8 or Latin-1 to the Content-Type of any file, so those two give way where the bytes contradict them. What
// is not UTF-8, and has no other charset, is read as Windows-1252.
func NewXMLReader(contentType string, r io.Reader) io.Reader {
	raw := bufio.NewReaderSize(r, declarationReach)
	start, _ := raw.Peek(declarationReach) // r must return an error again at the next read
	_, label := mediatype.Extract(contentType)
	served, declared := lookup(label), declaredInXML(start)
	if declared == unicode.UTF8 {
		declared = nil
	}
	marked, rest := cutBOM(start)
	_, _ = raw.Discard(len(start) - len(rest))
	switch {
	case marked == unicode.UTF8:
		declared = nil
	case marked != nil:
		return transform.NewReader(raw, marked.NewDecoder())
	case served == unicode.UTF8:
	case served != nil && served != charmap.Windows1252:
		return transform.NewReader(raw, served.NewDecoder())
	case declared != nil:
		return transform.NewReader(raw, declared.NewDecoder())
	}
	return &pieceReader{raw: raw, other: cmp.Or[encoding.Encoding](declared, charmap.Windows1252)}
}

// pieceReader decodes a tag or a line at a time, each as UTF-8 or else in the other charset.
type pieceReader struct {
	raw     *bufio.Reader
	other   encoding.Encoding
	decoded []byte
	err     error
}

func (r *pieceReader) Read(p []byte) (int, error) {
	if len(r.decoded) == 0 && r.err == nil {
		r.decoded = decodeUTF8Or(r.other, r.nextPiece())
	}
	if len(r.decoded) == 0 {
		return 0, r.err
	}
	n := copy(p, r.decoded)
	r.decoded = r.decoded[n:]
	return n, nil
}

// nextPiece returns bytes that are valid until it is called again.
func (r *pieceReader) nextPiece() []byte {
	var long []byte
	for {
		if _, r.err = r.raw.Peek(1); r.err != nil {
			return long
		}
		piece, _ := r.raw.Peek(r.raw.Buffered())
		end := bytes.IndexAny(piece, ">\n")
		if end >= 0 {
			piece = piece[:end+1]
		}
		_, _ = r.raw.Discard(len(piece))
		if end >= 0 && long == nil {
			return piece
		}
		if long = append(long, piece...); end >= 0 || long[len(long)-1] <= ' ' { // no charset has a space within a character
			return long
		}
	}
}
