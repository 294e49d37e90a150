package extract

import (
	"context"
	"errors"
	"strings"
	"testing"
	"unsafe"
)

// nestedMatches returns the elements of a page in which each holds all that follow, with most of the limit on reading used up.
func nestedMatches(ctx context.Context, contentType, content string) (*Document, []Node) {
	d := Open(ctx, response(contentType, strings.Repeat("<q>", 500)+strings.Repeat(content, 5000)+strings.Repeat("</q>", 500)))
	d.readings.work = baseReading
	return d, MustCSS("q").All(d.Root())
}

func TestReadingNestedMatchesIsBounded(t *testing.T) {
	for _, contentType := range []string{"text/html", "application/xml"} {
		for name, read := range map[string]func(Node) string{"text": Node.Text, "html": Node.InnerHTML} {
			for _, content := range []string{"<br/>", "    x"} {
				d, matches := nestedMatches(t.Context(), contentType, content)
				for _, match := range matches {
					read(match)
				}
				if !errors.Is(d.Err(), errTooMuchReading) {
					t.Errorf("the %s of %s in %s: the error is %v", name, content, contentType, d.Err())
				}
			}
		}
	}
}

func TestAUsersCodeReadsUntilItsContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	d, matches := nestedMatches(ctx, "text/html", "x")
	d.BodyMayChange, d.readings.work = true, 100*baseReading
	if matches[0].Text() == "" || d.Err() != nil {
		t.Fatalf("there is no text, and the error is %v", d.Err())
	}
	if cancel(); matches[1].Text() != "" || !errors.Is(d.Err(), context.Canceled) {
		t.Errorf("it read on, and the error is %v", d.Err())
	}
}

func TestTextFromJSONIsACopy(t *testing.T) {
	for source, offset := range map[string]int{`"tea"`: 1, `125`: 0} {
		if text := JSON(source).Text(); unsafe.StringData(text) == unsafe.StringData(source[offset:]) {
			t.Errorf("the text of %s keeps its source in memory", source)
		}
	}
}

func TestALongBaseIsNotRepeatedForEachLink(t *testing.T) {
	withBase := func(length int) *Document {
		return New(response("text/html", `<base href="/`+strings.Repeat("x", length)+`/">`))
	}
	d := withBase(8000)
	if u, err := d.Resolve("a"); err != nil || len(u) < 8000 || len(d.links) > 0 {
		t.Errorf("the URL has %d bytes, %d are kept, and the error is %v", len(u), len(d.links), err)
	}
	d = withBase(9000)
	if _, err := d.Resolve("a"); err == nil || d.Err() == nil {
		t.Errorf("the link's error is %v, and the page's is %v", err, d.Err())
	}
}

func TestOneLargeElementCanBeReadForEveryRow(t *testing.T) {
	d, matches := nestedMatches(t.Context(), "text/html", "a<br>")
	text, markup := matches[0].Text(), matches[0].InnerHTML()
	for range 5000 {
		if matches[0].Text() != text || matches[0].InnerHTML() != markup || text == markup || d.Err() != nil {
			t.Fatalf("the results differ, and the error is %v", d.Err())
		}
	}
}
