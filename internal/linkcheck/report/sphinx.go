package report

import (
	"bufio"
	"cmp"
	"fmt"
	"iter"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/linkcheck"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// sphinxLine is an entry of Sphinx's output.json.
type sphinxLine struct {
	Filename string `json:"filename"`
	Line     int    `json:"lineno"`
	Status   string `json:"status"`
	Code     int    `json:"code"`
	URI      string `json:"uri"`
	Info     string `json:"info"`
}

// sphinxLines yields each distinct link once, at its first occurrence. Sphinx has no "unknown" status, so an unanswered link
// becomes "timeout" and any other unknown link becomes "unchecked".
func sphinxLines(r *linkcheck.Report) iter.Seq[sphinxLine] {
	return func(yield func(sphinxLine) bool) {
		seen := map[string]bool{}
		for _, result := range r.Results {
			if seen[result.Target] {
				continue
			}
			seen[result.Target] = true
			l := sphinxLine{
				Filename: result.Source, Line: cmp.Or(result.Line, -1),
				Status: string(result.Status), URI: result.URL, Info: result.Info,
			}
			switch {
			case result.Status == linkcheck.Redirected:
				l.Code = result.Code
			case result.Cause == linkcheck.Unanswered:
				l.Status = "timeout"
			case result.Status == linkcheck.Unknown:
				l.Status = "unchecked"
			case result.Cause == linkcheck.NotWeb:
				l.Status, l.Info = "unchecked", ""
			}
			if !yield(l) {
				return
			}
		}
	}
}

func writeSphinxJSON(out *bufio.Writer, r *linkcheck.Report) {
	e := rawjson.NewEncoder(out)
	for l := range sphinxLines(r) {
		_ = e.Encode(l)
	}
}

var sphinxRedirectWords = map[int]string{
	http.StatusMovedPermanently: "permanently", http.StatusPermanentRedirect: "permanently",
	http.StatusFound: "with Found", http.StatusSeeOther: "with See Other", http.StatusTemporaryRedirect: "temporarily",
}

func writeSphinxText(out *bufio.Writer, r *linkcheck.Report) {
	for l := range sphinxLines(r) {
		var text string
		switch l.Status {
		case "broken", "timeout":
			text = fmt.Sprintf("[%s] %s: %s", l.Status, l.URI, l.Info)
		case "redirected":
			how := cmp.Or(sphinxRedirectWords[l.Code], "with unknown code")
			text = fmt.Sprintf("[redirected %s] %s to %s", how, l.URI, l.Info)
		default:
			continue
		}
		fmt.Fprintln(out, human.Printable(fmt.Sprintf("%s:%d: %s", l.Filename, l.Line, text)))
	}
}
