// Package textfile reads text as editors save it, on any system.
package textfile

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data in UTF-8 with no BOM, and with every line ending in a line
// feed. What has no BOM and is not UTF-8 is taken for Windows-1252.
func Decode(data []byte) string {
	text, _, _ := transform.Bytes(decoder(data), data) // decoders replace what they cannot read
	return string(text)
}

// NewReader is Decode for a stream of any length.
func NewReader(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	head, _ := buffered.Peek(3) // the next read meets the error again
	return transform.NewReader(buffered, decoder(head))
}

func decoder(head []byte) transform.Transformer {
	wide := func(order unicode.Endianness) transform.Transformer {
		return transform.Chain(unicode.UTF16(order, unicode.UseBOM).NewDecoder(), &plain{})
	}
	switch {
	case bytes.HasPrefix(head, []byte("\xFF\xFE")) || len(head) >= 2 && head[0] != 0 && head[1] == 0:
		return wide(unicode.LittleEndian)
	case bytes.HasPrefix(head, []byte("\xFE\xFF")) || len(head) >= 2 && head[0] == 0 && head[1] != 0:
		return wide(unicode.BigEndian)
	}
	return &plain{}
}

// plain passes UTF-8 on, and takes each byte that is none for Windows-1252, since
// a stream may show what it is only after gigabytes. It drops BOMs wherever they
// stand, as files get joined, and the mark that ends a DOS file.
type plain struct{ afterReturn bool }

func (p *plain) Reset() { p.afterReturn = false }

func (p *plain) Transform(dst, src []byte, atEOF bool) (written, read int, _ error) {
	for read < len(src) {
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		r, size := rune(src[read]), 1
		if r >= utf8.RuneSelf {
			if !atEOF && !utf8.FullRune(src[read:]) {
				return written, read, transform.ErrShortSrc
			}
			if r, size = utf8.DecodeRune(src[read:]); size == 1 {
				r = charmap.Windows1252.DecodeByte(src[read])
			}
		}
		switch {
		case r == '\r':
			dst[written] = '\n'
			written++
		case r != '\uFEFF' && r != '\x1A' && (r != '\n' || !p.afterReturn):
			written += utf8.EncodeRune(dst[written:], r)
		}
		read, p.afterReturn = read+size, r == '\r'
	}
	return written, read, nil
}

// Tail returns up to the last n bytes of a log as text, or nothing if it cannot be read.
func Tail(path string, n int64) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	data, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-n), n))
	return strings.ToValidUTF8(string(data), "\uFFFD")
}
