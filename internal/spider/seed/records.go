package seed

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// maxRecordBytes limits the size of a row, so that an unclosed quote cannot pull the rest of the file into memory.
const maxRecordBytes = 1 << 20

// record is a non-empty row of a seed file, with white space trimmed from its cells.
type record struct {
	line  int
	cells []string
}

// readRecords yields the rows of a file. A separator of 0 means a plain list, in which each line is a single cell.
func readRecords(path string, separator rune) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		file, err := os.Open(path)
		if err == nil {
			defer file.Close()
			err = scanRecords(file, separator, func(r record) bool { return yield(r, nil) })
		}
		if err != nil {
			yield(record{}, err)
		}
	}
}

func scanRecords(source io.Reader, separator rune, visit func(record) bool) error {
	buffered := bufio.NewReader(source)
	switch magic, _ := buffered.Peek(4); {
	case string(magic) == "PK\x03\x04" || string(magic) == "\xD0\xCF\x11\xE0":
		return errors.New("it is a spreadsheet or an archive; save it as CSV")
	case strings.HasPrefix(string(magic), "\x1f\x8b"):
		unpacked, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		buffered = bufio.NewReader(unpacked)
	}
	lines := &lineReader{Scanner: charset.NewLineScanner(buffered)}
	lines.Buffer(nil, maxRecordBytes)
	reader := newCSV(lines, separator)
	for {
		r, err := lines.next(reader, separator)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, bufio.ErrTooLong):
			return fmt.Errorf("line %d starts a row of more than 1 MiB; check its quotes", r.line)
		case errors.Is(err, csv.ErrQuote):
			return fmt.Errorf(`line %d opens a quote that is not closed at the end of its cell; write a " inside quotes as ""`,
				r.line)
		case err != nil:
			return err
		}
		for i, cell := range r.cells {
			r.cells[i] = strings.TrimSpace(strings.ReplaceAll(cell, "\u200B", ""))
		}
		if slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" }) && !visit(r) {
			return nil
		}
	}
}

func newCSV(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

// lineReader feeds a CSV reader one line at a time. The CSV reader then never reads ahead, so the current line is the one at
// which it stopped.
type lineReader struct {
	*bufio.Scanner
	lineNumber, recordBytes int
	unread                  []byte
}

func (l *lineReader) Read(p []byte) (int, error) {
	if len(l.unread) == 0 {
		if l.recordBytes > maxRecordBytes {
			return 0, bufio.ErrTooLong
		}
		if !l.Scan() {
			return 0, cmp.Or(l.Err(), io.EOF)
		}
		l.unread = append(append(l.unread[:0], strings.TrimRight(l.Text(), " ")...), '\n')
		l.lineNumber, l.recordBytes = l.lineNumber+1, l.recordBytes+len(l.Bytes())
	}
	n := copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

// next reads one row. In a plain list, it removes quotes around the line, and a " # comment" after a URL with a scheme.
func (l *lineReader) next(reader *csv.Reader, separator rune) (r record, err error) {
	r.line, l.recordBytes = l.lineNumber+1, 0
	if separator == 0 {
		l.lineNumber++
		if !l.Scan() {
			return r, cmp.Or(l.Err(), io.EOF)
		}
		text := l.Text()
		i := strings.IndexByte(text, '#')
		if i > 0 && (text[i-1] == ' ' || text[i-1] == '\t') && weburl.HasScheme(strings.TrimSpace(text)) {
			text = text[:i]
		}
		r.cells = []string{strings.Trim(strings.TrimSpace(text), `"`)}
		return r, nil
	}
	r.cells, err = reader.Read()
	if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
		// A quote inside an unquoted cell, as in 5" pipe, is harmless, so such a line is parsed again with LazyQuotes. Using
		// LazyQuotes for the whole file would let an unclosed quote silently swallow the rows after it.
		r.line = parseErr.StartLine
		if errors.Is(err, csv.ErrBareQuote) && parseErr.StartLine == parseErr.Line {
			lazy := newCSV(strings.NewReader(l.Text()), separator)
			lazy.LazyQuotes = true
			r.cells, err = lazy.Read()
		}
	} else if err == nil {
		r.line, _ = reader.FieldPos(0)
	}
	return r, err
}
