package charset

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewLineScanner scans the lines of a text file that was saved in UTF-8, in Windows-1252, or in UTF-16 with a BOM.
// A line may end in CR, LF or both.
//
// No library tells UTF-8 from Windows-1252 beyond a file's first kilobyte, so each line is decoded as a plain text
// page is. A line at a time needs no more memory for a file of gigabytes, and suits files that were joined together.
func NewLineScanner(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line := firstLine(data, atEOF)
		if advance > 0 {
			line = decodePlain(line)
		}
		return advance, line, nil
	})
	return lines
}

// DecodeFile returns the text of a whole file, as [NewLineScanner] reads it, with a line feed after each line.
func DecodeFile(data []byte) string {
	var text strings.Builder
	text.Grow(len(data) + 1)
	lines := NewLineScanner(bytes.NewReader(data))
	for lines.Buffer(nil, math.MaxInt); lines.Scan(); {
		text.Write(lines.Bytes())
		text.WriteByte('\n')
	}
	return text.String()
}

// firstLine returns how many bytes the first line takes with its ending, and the line. It returns 0 if it needs more data.
func firstLine(data []byte, atEOF bool) (int, []byte) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data
	case end < 0 || !atEOF && string(data[end:]) == "\r":
		return 0, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end]
	}
	return end + 1, data[:end]
}
