package linkcheck

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// rewrite works out the text that a file has after some of its links have moved.
//
// The scanners know a link's line but not its bytes, and the same URL may also stand in code or as a link's text. So a numbered
// mark is put after each place where the file has the URL, and the places whose marks a scan finds in links are edited. A last
// scan must find the same links and anchors but for the moves, or the text stays as it was.
type rewrite struct {
	files *fileCache
	path  string
	// readers are the sources that have the file's links: itself, or the pages that include it.
	readers []*source
	// moves has the new URL for each old one.
	moves map[string]string

	before, after string
	// remaining has the URL and the line of each link that the file has afterwards, as a [Result] shows them.
	remaining map[markup.Link]bool
}

// edit is a place in a file that has a URL, without its fragment.
type edit struct {
	start, end int
	// link is the whole URL of the link that the place belongs to, or "" if it belongs to none that has moved.
	link string
}

var mark = regexp.MustCompile(`doggedmark(\d+)x`)

func (r *rewrite) run() error {
	if len(r.moves) == 0 {
		return nil
	}
	data, err := os.ReadFile(r.path)
	r.before = string(data)
	edits, findErr := r.findEdits()
	old, oldErr := r.scan(r.before)
	if err = cmp.Or(err, findErr, oldErr); err != nil {
		return err
	}
	r.after = applyEdits(r.before, edits, func(i int) string {
		e, to := edits[i], r.moves[edits[i].link]
		if strings.Contains(e.link, "#") { // the edit ends before the link's own fragment
			to, _, _ = strings.Cut(to, "#")
		}
		if to = escapeAddress(to); r.readers[0].Format == markup.HTML || strings.Contains(r.before[e.start:e.end], "&amp;") {
			return strings.ReplaceAll(to, "&", "&amp;")
		}
		return entityStart.ReplaceAllString(to, "&amp;$1")
	})
	now, err := r.scan(r.after)
	r.remaining = map[markup.Link]bool{}
	isSameOrMoved := func(a, b markup.Link) bool {
		r.remaining[markup.Link{Ref: secret.MaskURL(lineBreaks.Replace(b.Ref)), Line: b.Line}] = true
		return a.Ref == b.Ref || r.moves[a.Ref] != "" && weburl.Unescape(b.Ref) == weburl.Unescape(r.moves[a.Ref])
	}
	if err != nil || !slices.EqualFunc(old.Links, now.Links, isSameOrMoved) || !slices.Equal(old.Anchors, now.Anchors) {
		r.after = r.before
	}
	return err
}

var entityStart = regexp.MustCompile(`&(#?\w+;)`)

func (r *rewrite) findEdits() ([]edit, error) {
	edits := findURLs(r.before, r.moves)
	marked, err := r.scan(applyEdits(r.before, edits, func(i int) string {
		return fmt.Sprintf("%sdoggedmark%dx", r.before[edits[i].start:edits[i].end], i)
	}))
	for _, link := range marked.Links {
		if match := mark.FindStringSubmatch(link.Ref); match != nil && !link.Ignored && endsPath(link.Ref, match[0]) {
			i, _ := strconv.Atoi(match[1])
			if written := strings.Replace(link.Ref, match[0], "", 1); i < len(edits) && r.moves[written] != "" {
				edits[i].link = written
			}
		}
	}
	return slices.DeleteFunc(edits, func(e edit) bool {
		lineStart := r.before[max(e.start-maxURL, 0):e.start]
		lineStart = lineStart[strings.LastIndexByte(lineStart, '\n')+1:]
		switch r.readers[0].Format {
		case markup.RST:
			return e.link == "" || isLaidOut(r.before, e.start)
		case markup.Markdown, markup.MDX:
			return e.link == "" || labelOrHeading.MatchString(lineStart)
		}
		return e.link == ""
	}), err
}

// labelOrHeading matches what stands before a URL that is a reference's label, or is part of a heading and so of its anchor.
var labelOrHeading = regexp.MustCompile(`\[$|^#.*[ <]$`)

var (
	tableBorder = regexp.MustCompile(`(?m)^[ \t]*=+(?: +=+)+[ \t]*\r?\n([ \t]*\S)?`)
	underline   = regexp.MustCompile(`\A[^\n]*(?:\||\n[[:punct:]]{4,})[ \t]*(?:\r?\n|\z)`)
)

// isLaidOut reports whether a place in reStructuredText is in a table or a title, where the length of a line matters.
func isLaidOut(text string, at int) bool {
	const maxTable = 64 << 10
	// Only the border that ends a table has a blank line after it.
	borders := tableBorder.FindAllStringSubmatch(text[max(at-maxTable, 0):at+1], -1)
	return len(borders) > 0 && borders[len(borders)-1][1] != "" || underline.MatchString(text[at:min(at+maxURL, len(text))])
}

// endsPath reports whether a mark is at the end of a URL, or just before its fragment. Otherwise it marks a part of a longer URL.
func endsPath(ref, mark string) bool {
	ref, _, _ = strings.Cut(ref, "#")
	return strings.HasSuffix(ref, mark)
}

// findURLs finds the URLs in a text. Where one is the start of another, the longer is taken.
func findURLs(text string, moves map[string]string) (edits []edit) {
	var spellings []string
	for written := range moves {
		ref, _, _ := strings.Cut(written, "#")
		spellings = append(spellings, regexp.QuoteMeta(ref), regexp.QuoteMeta(strings.ReplaceAll(ref, "&", "&amp;")))
	}
	anyURL := regexp.MustCompile(strings.Join(spellings, "|"))
	anyURL.Longest()
	for _, at := range anyURL.FindAllStringIndex(text, -1) {
		edits = append(edits, edit{start: at[0], end: at[1]})
	}
	return edits
}

func applyEdits(text string, edits []edit, replacement func(i int) string) string {
	var out strings.Builder
	done := 0
	for i, e := range edits {
		out.WriteString(text[done:e.start] + replacement(i))
		done = e.end
	}
	return out.String() + text[done:]
}

// unsafeInMarkup matches what could end a link or begin other markup in some format. A host cannot have any of it, and elsewhere
// in a URL it means the same when it is percent-encoded.
var unsafeInMarkup = regexp.MustCompile("[\"'<>()`\\\\|{}*^ \\[\\]]|[.,:;!_~]$")

// escapeAddress keeps a URL that a server has chosen from being anything but a URL in the user's file.
func escapeAddress(address string) string {
	origin := weburl.URL(address).Origin()
	escape := func(s string) string { return fmt.Sprintf("%%%02X", s[0]) }
	return origin + unsafeInMarkup.ReplaceAllStringFunc(address[len(origin):], escape)
}

// scan returns the links that the file would have with another text, and the anchors of its readers.
func (r *rewrite) scan(text string) (all markup.Document, _ error) {
	text = charset.DecodeFile([]byte(text))
	load := func(path string) (string, error) {
		if path == r.path {
			return text, nil
		}
		return r.files.text(path)
	}
	for _, s := range r.readers {
		if s.page == nil {
			d, err := markup.Scan(context.Background(), s.Format, text)
			if err != nil {
				return all, err
			}
			all.Links, all.Anchors = append(all.Links, d.Links...), append(all.Anchors, d.Anchors...)
			continue
		}
		page, err := s.page.Site.Read(context.Background(), s.path, load)
		if err != nil {
			return all, err
		}
		for _, link := range page.Links {
			if link.File == r.path {
				all.Links = append(all.Links, link.Link)
			}
		}
		all.Anchors = append(all.Anchors, page.Anchors...)
	}
	return all, nil
}
