package linkcheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// fixer rewrites the links that redirect permanently.
//
// The scanners know a link's line but not its bytes, and the same URL may also stand in code or as a link's text. So the fixer
// puts a numbered mark after each place where a file has the URL, scans that, and edits the places whose marks are in links.
type fixer struct {
	files  *fileCache
	notify func(string)
	dryRun bool
}

// fixAll marks the links that it has rewritten as working. For a dry run, it only returns the diff.
func (f *fixer) fixAll(all []occurrence) (diff string, _ error) {
	var links, files int64
	for start, end := 0, 0; start < len(all); start = end {
		moves := map[string]string{}
		for end = start; end < len(all) && all[end].file == all[start].file; end++ {
			if occ := all[end]; isMoved(occ) && reasonToLeave(occ) == "" {
				moves[occ.URL] = newAddress(occ)
			}
		}
		before, after, fixed, err := f.rewrite(all[start], moves)
		if err == nil && after != before && !f.dryRun {
			err = replaceFile(all[start].file, []byte(after))
		}
		if err != nil {
			return "", fmt.Errorf("%s cannot be fixed: %w", all[start].Source, err)
		}
		if name := filepath.ToSlash(all[start].Source); after != before {
			if files++; f.dryRun {
				diff += udiff.Unified("a/"+name, "b/"+name, before, after)
			}
		}
		links += f.record(all[start:end], moves, fixed)
	}
	verb := map[bool]string{false: "Fixed", true: "Would fix"}[f.dryRun]
	f.notify(fmt.Sprintf("%s %s in %s.", verb, human.Plural(links, "link"), human.Plural(files, "file")))
	return diff, nil
}

// record updates the verdicts of one file's links, and returns how many were fixed.
func (f *fixer) record(all []occurrence, moves map[string]string, fixed map[string]bool) (n int64) {
	for i, occ := range all {
		switch {
		case !isMoved(occ):
		case !fixed[occ.URL]:
			f.notify(human.Printable(fmt.Sprintf("%s:%d: not fixed, because %s: %s", occ.Source, occ.Line,
				cmp.Or(reasonToLeave(occ), "the file does not have it as a plain URL"), occ.URL)))
		case f.dryRun:
			n++
		default:
			all[i].Verdict, n = Verdict{Status: Working, Info: "rewritten to " + moves[occ.URL]}, n+1
		}
	}
	return n
}

func isMoved(occ occurrence) bool { return occ.Status == Redirected && occ.Permanent && occ.file != "" }

func reasonToLeave(occ occurrence) string {
	final, _, _ := strings.Cut(occ.Info, "#")
	switch to := weburl.URL(final); {
	case occ.isRemapped || !strings.HasPrefix(strings.ToLower(occ.URL), "http"):
		return "the URL that was asked for is not the one that is written"
	case strings.HasPrefix(string(occ.url), "https:") && !strings.HasPrefix(final, "https:"):
		return "it would no longer be https"
	case to.Path() == "/" && occ.url.Path() != "/" && to.Host() == occ.url.Host():
		return "it now leads to the home page, so its own page may be gone"
	}
	return ""
}

// newAddress keeps the link's own fragment, if it has one.
func newAddress(occ occurrence) string {
	if _, fragment, ok := strings.Cut(occ.URL, "#"); ok {
		final, _, _ := strings.Cut(occ.Info, "#")
		return final + "#" + fragment
	}
	return occ.Info
}

// edit is a place in a file that has a URL, without its fragment.
type edit struct {
	start, end int
	// link is the whole URL of the link that the place belongs to, or "" if it belongs to none that has moved.
	link string
}

var mark = regexp.MustCompile(`doggedmark(\d+)x`)

// rewrite returns the text of the file that a link is in, before and after the moves, and the URLs that it has changed.
func (f *fixer) rewrite(in occurrence, moves map[string]string) (before, after string, fixed map[string]bool, _ error) {
	if len(moves) == 0 {
		return "", "", nil, nil
	}
	data, err := os.ReadFile(in.file)
	before = string(data)
	edits := placesOf(before, moves)
	marked, scanErr := f.linksWith(in, applyEdits(before, edits, func(i int) string {
		return fmt.Sprintf("%sdoggedmark%dx", before[edits[i].start:edits[i].end], i)
	}))
	if err = cmp.Or(err, scanErr); err != nil {
		return "", "", nil, err
	}
	fixed = map[string]bool{}
	for _, link := range marked {
		if match := mark.FindStringSubmatch(link.Ref); match != nil && !link.Ignored {
			i, _ := strconv.Atoi(match[1])
			written := strings.Replace(link.Ref, match[0], "", 1)
			if i < len(edits) && moves[written] != "" && endsPath(link.Ref, match[0]) {
				edits[i].link, fixed[written] = written, true
			}
		}
	}
	edits = slices.DeleteFunc(edits, func(e edit) bool { return e.link == "" })
	return before, applyEdits(before, edits, func(i int) string {
		e, to := edits[i], moves[edits[i].link]
		if strings.Contains(e.link, "#") { // that stays as the file has it
			to, _, _ = strings.Cut(to, "#")
		}
		return escapeAddress(to, in.from.Format == markup.HTML || strings.Contains(before[e.start:e.end], "&amp;"))
	}), fixed, nil
}

// endsPath reports whether a mark is at the end of a URL, or just before its fragment. Otherwise it marks a part of a longer URL.
func endsPath(ref, mark string) bool {
	ref, _, _ = strings.Cut(ref, "#")
	return strings.HasSuffix(ref, mark)
}

// placesOf finds the URLs in a text. Where one is the start of another, the longer is taken.
func placesOf(text string, moves map[string]string) (edits []edit) {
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
func escapeAddress(address string, isHTML bool) string {
	origin := weburl.URL(address).Origin()
	address = origin + unsafeInMarkup.ReplaceAllStringFunc(address[len(origin):], func(s string) string { return fmt.Sprintf("%%%02X", s[0]) })
	if isHTML {
		return strings.ReplaceAll(address, "&", "&amp;")
	}
	return address
}

// linksWith returns the links that a source would have if the file of one of them had another text.
func (f *fixer) linksWith(in occurrence, text string) (links []markup.Link, _ error) {
	text = charset.DecodeFile([]byte(text))
	if in.from.page == nil {
		d, err := markup.Scan(context.Background(), in.from.Format, text)
		if err != nil {
			return nil, err
		}
		return d.Links, nil
	}
	page, err := in.from.page.Site.Read(context.Background(), in.from.path, func(path string) (string, error) {
		if path == in.file {
			return text, nil
		}
		return f.files.text(path)
	})
	if err != nil {
		return nil, err
	}
	for _, link := range page.Links {
		links = append(links, link.Link)
	}
	return links, nil
}

// replaceFile leaves a file either as it was or with all of its new content. It keeps the file's mode, and any symbolic link to it.
func replaceFile(path string, content []byte) error {
	mode := os.FileMode(0o644)
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".dogged-*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.Write(content)
	if err = errors.Join(err, temporary.Chmod(mode), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return disk.Rename(temporary.Name(), path)
}
