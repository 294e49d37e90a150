package lenient

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"

	"golang.org/x/net/http/httpguts"
)

// MaxHeader is the most bytes that a response's header may have, together with those of the 1xx responses before it.
const MaxHeader = 1 << 20

// ErrHeaderTooLarge means that a header is longer than [MaxHeader].
var ErrHeaderTooLarge = errors.New("the response's header is larger than the limit of 1 MiB")

var (
	errNotHTTP     = errors.New("the answer is not HTTP: it does not begin with a status line")
	errLineTooLong = errors.New("a line of the response is too long")
)

// head is a response's status and header.
type head struct {
	status int
	http11 bool
	// fields has a well-formed line for each field, except those that say where the body ends.
	fields  []byte
	length  int64 // the Content-Length, or -1 if there is no valid one
	chunked bool
}

// ReadStatus reads a response's header, such as a proxy's answer to CONNECT, and returns its status.
func ReadStatus(source *bufio.Reader) (int, error) {
	var h head
	err := h.read(source)
	return h.status, err
}

// read reads the next final response's header, and skips any 1xx responses before it.
func (h *head) read(source *bufio.Reader) error {
	lines := lineReader{source: source, left: MaxHeader}
	for {
		*h = head{fields: h.fields[:0], length: -1}
		err := skipJunk(source)
		if err == nil {
			err = h.readLines(&lines)
		}
		if errors.Is(err, errLineTooLong) {
			return ErrHeaderTooLarge
		}
		if err != nil || h.status/100 != 1 {
			return err
		}
	}
}

// skipJunk moves to the status line, which may follow up to four other bytes, such as a line break after the previous body.
// It consumes nothing if it finds no status line.
func skipJunk(source *bufio.Reader) error {
	const maxJunk, start = 4, "http"
	for junk := range maxJunk + 1 {
		seen, err := source.Peek(junk + len(start))
		if err != nil {
			return unexpected(err)
		}
		if equalFold(seen[junk:], start) {
			_, err = source.Discard(junk)
			return err
		}
	}
	return errNotHTTP
}

func (h *head) readLines(lines *lineReader) error {
	field := make([]byte, 0, 256) // held back, because the next line may continue it
	var seen uniqueFields
	for first := true; ; {
		line, err := lines.next()
		if err != nil {
			return err
		}
		if len(line) == 0 {
			h.add(field, &seen)
			return h.finish(seen)
		}
		if bytes.IndexByte(line, 0) >= 0 {
			return errors.New("the response's header has a NUL byte")
		}
		for len(line) > 0 {
			var part []byte
			part, line, _ = bytes.Cut(line, []byte("\r")) // a lone CR ends a line too
			switch {
			case first:
				h.parseStatus(part)
				first = false
			case len(part) == 0:
			case (part[0] == ' ' || part[0] == '\t') && bytes.IndexByte(field, ':') > 0:
				field = append(append(field, ' '), trim(part)...)
			default:
				h.add(field, &seen)
				if field = field[:0]; bytes.IndexByte(part, ':') > 0 && part[0] != ' ' && part[0] != '\t' {
					field = append(field, part...)
				}
			}
		}
	}
}

// parseStatus takes an unreadable version for 1.0, and a missing status for 200.
func (h *head) parseStatus(line []byte) {
	version, rest, _ := bytes.Cut(line, []byte(" "))
	if major, minor, ok := bytes.Cut(version, []byte(".")); ok && len(major) > 5 && major[4] == '/' && len(minor) > 0 {
		h.http11 = isDigit(major[5]) && isDigit(minor[0]) && (major[5] > '1' || major[5] == '1' && minor[0] > '0')
	}
	rest = bytes.TrimLeft(rest, " ")
	h.status = http.StatusOK
	if digits := rest[:len(rest)-len(bytes.TrimLeft(rest, "0123456789"))]; len(digits) > 0 {
		h.status, _ = strconv.Atoi(string(digits)) // on overflow, Atoi returns the largest int
	}
}

// uniqueFields has the fields that may be repeated only with the same value.
type uniqueFields struct{ length, location uniqueField }

// uniqueField has the first value of a field, and notes whether a later one differs.
type uniqueField struct {
	value            string
	seen, conflicted bool
}

func (r *uniqueField) add(value []byte) {
	if !r.seen {
		r.value, r.seen = string(value), true
	}
	r.conflicted = r.conflicted || r.value != string(value)
}

// add adds a "name: value" line to the header. It skips one whose name is not valid.
func (h *head) add(field []byte, seen *uniqueFields) {
	name, value, _ := bytes.Cut(field, []byte(":"))
	name, value = trim(name), trim(value)
	switch {
	case !httpguts.ValidHeaderFieldName(string(name)), equalFold(name, "Trailer"): // trailers are not passed on
	case equalFold(name, "Content-Length"):
		for item := range bytes.SplitSeq(value, []byte(",")) {
			seen.length.add(trim(item))
		}
	case equalFold(name, "Transfer-Encoding"):
		for item := range bytes.SplitSeq(value, []byte(",")) {
			h.chunked = h.chunked || h.http11 && equalFold(trim(item), "chunked")
		}
	case equalFold(name, "Set-Cookie") && bytes.ContainsFunc(value, isControl): // a browser refuses such a cookie
	default:
		isURL := equalFold(name, "Location")
		if isURL {
			seen.location.add(value)
		}
		h.fields = append(append(h.fields, name...), ':')
		h.fields = append(appendValue(h.fields, value, isURL), '\n')
	}
}

// appendValue appends a value without the control bytes that net/http refuses. In a URL they are escaped, as the URL parser
// would do, and elsewhere they become spaces.
func appendValue(to, value []byte, isURL bool) []byte {
	if isURL {
		value = bytes.TrimFunc(value, func(r rune) bool { return r <= ' ' })
	}
	for _, b := range value {
		switch {
		case !isControl(rune(b)):
			to = append(to, b)
		case isURL:
			to = fmt.Appendf(to, "%%%02X", b)
		default:
			to = append(to, ' ')
		}
	}
	return to
}

// finish sets the body's length, and refuses a header that can be read in two ways.
func (h *head) finish(seen uniqueFields) error {
	switch {
	case h.status > 999:
		return errors.New("the response's status has more than three digits")
	case seen.length.conflicted && !h.chunked:
		return errors.New("the response has Content-Length values that disagree")
	case seen.location.conflicted:
		return errors.New("the response has Location headers that disagree")
	}
	if seen.length.seen {
		if length, err := strconv.ParseUint(seen.length.value, 10, 63); err == nil {
			h.length = int64(length)
		}
	}
	return nil
}

// lineReader reads lines that end in LF or CRLF, up to a total number of bytes.
type lineReader struct {
	source *bufio.Reader
	left   int
}

// next returns a line without its ending. The line is valid until the next read from the source.
func (r *lineReader) next() ([]byte, error) {
	var start []byte // of a line that is longer than the source's buffer
	for {
		line, err := r.source.ReadSlice('\n')
		if r.left -= len(line); r.left < 0 {
			return nil, errLineTooLong
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			start = append(start, line...)
			continue
		case err != nil:
			return nil, unexpected(err)
		case start != nil:
			line = slices.Concat(start, line)
		}
		return bytes.TrimSuffix(line[:len(line)-1], []byte("\r")), nil
	}
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func equalFold(text []byte, word string) bool {
	return len(text) == len(word) && bytes.EqualFold(text, []byte(word))
}

func trim(text []byte) []byte { return bytes.Trim(text, " \t") }
func isDigit(b byte) bool     { return '0' <= b && b <= '9' }
func isControl(r rune) bool   { return r < ' ' && r != '\t' || r == 0x7f }
