package markup

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/extract/htmlparse"
)

func TestAnchorsInTheFragmentsOfATable(t *testing.T) {
	for _, c := range []struct {
		format Format
		source string
	}{
		{MDX, "<table>\n\n<tr id=\"r\"><td id=\"c\">x</td></tr>\n\n</table>\n"},
		{MDX, "<table style={{width: 1}}><tr id=\"r\"><td id=\"c\">x</td></tr></table>\n"},
		{Markdown, "<table>\n\n<div>\n\n<tr id=r>\n\n<td id=c>\n"},
	} {
		if got := scan(c.format, c.source).Anchors; !slices.Equal(got, []string{"r", "c"}) {
			t.Errorf("%q has the anchors %q", c.source, got)
		}
	}
}

func TestAnIDThatRepairsCopyIsOneAnchor(t *testing.T) {
	if got := scan(HTML, "<p><b id=a>1<p>2<p>3").Anchors; !slices.Equal(got, []string{"a"}) {
		t.Errorf("the anchors are %q", got)
	}
}

func TestWhatOneFragmentLeavesToTheNextIsBounded(t *testing.T) {
	s := &htmlScanner{Document: &Document{Format: Markdown}, ctx: t.Context()}
	s.scan(strings.Repeat("<div>", 1000)+"<"+strings.Repeat("x", 10_000)+"><plaintext>", 1)
	if size := len(strings.Join(s.open, "")); size > 200 {
		t.Errorf("each later fragment starts with %d bytes of names", size)
	}
	if s.scan("<a href=a>", 2); len(s.Links) != 1 || s.err != nil {
		t.Errorf("the links are %v, and the error is %v", s.Links, s.err)
	}
}

func TestFragmentsDoNotEachGetAPagesRepairs(t *testing.T) {
	fragment := "<div><p>"
	for i := range 100 {
		fragment += fmt.Sprintf("<b c=%d>", i)
	}
	_, err := Scan(t.Context(), Markdown, fragment+strings.Repeat("<p>x", 100)+"</div>\n\n<hr>")
	if limit, ok := errors.AsType[*htmlparse.LimitError](err); !ok || limit.Limit != htmlparse.Repairs {
		t.Errorf("the error is %v", err)
	}
}
