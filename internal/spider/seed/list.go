package seed

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// List is a source with any number of seeds, which are read as they are needed.
type List struct {
	// Name is for people, and ID changes whenever the seeds may have.
	Name, ID string
	// Rows yields the rows after the first skip. An error ends them.
	Rows func(skip int64) iter.Seq2[Row, error]
}

// Row is a seed, or why it is none. It has neither if a filter left it out.
type Row struct {
	Request *crawl.Request
	Fault   error
}

func (s *Source) id(args map[string]string, fileVersion string) string {
	return weburl.CustomKey(fmt.Sprintf("%v %v %s", *s, args, fileVersion)).String()
}

func (s *Source) row(text string, values template.Values) Row {
	var err error
	if s.Request.URL != "" {
		text, err = values.URL(s.Request.URL)
	}
	if err != nil {
		return Row{Fault: err}
	}
	u, user, err := weburl.Parse(withScheme(text))
	switch {
	case err != nil || !weburl.HasScheme(text) && !looksLikeURL(text):
		return Row{Fault: fmt.Errorf("%.100q is not a URL", secret.MaskURL(text))}
	case user != nil:
		return Row{Fault: errors.New("its URL holds a password, which would be stored; give that with --auth")}
	case !s.Filter.Allows(u):
		return Row{}
	}
	r, err := s.Request.Fill(u, values)
	if err != nil {
		return Row{Fault: err}
	}
	return Row{Request: r}
}

var (
	schemelessURL = regexp.MustCompile(`^(?://)?(?:((?i:localhost)|\d+\.\d+\.\d+\.\d+|\[[0-9a-fA-F:]+\])|(?:[\pL\pN_-]+\.)+\pL[\pL\pN-]+\.?)(?::\d+)?(?:[/?#].*)?$`)
	rangePattern  = regexp.MustCompile(`^\s*(-?\d+)\s*\.\.\s*(-?\d+)(?:\s+by\s+([1-9]\d*))?\s*$`)
)

func looksLikeURL(text string) bool { return weburl.HasScheme(text) || schemelessURL.MatchString(text) }

// withScheme takes a name for https, and an address or localhost, which seldom have a certificate, for http.
func withScheme(text string) string {
	if weburl.HasScheme(text) {
		return text
	}
	if match := schemelessURL.FindStringSubmatch(text); match != nil && match[1] != "" {
		return "http://" + strings.TrimPrefix(text, "//")
	}
	return "https://" + strings.TrimPrefix(text, "//")
}

// resolveList gives a list a first request if its URLs are built on one host.
func (s *Source) resolveList(list *List, args map[string]string) *Resolved {
	var urls [2]weburl.URL
	for i, placeholder := range []string{"1", "2"} {
		values := map[string]string{}
		maps.Copy(values, args)
		for _, name := range template.Names(s.Request.URL) {
			if _, isArg := args[name]; !isArg {
				values[name] = placeholder
			}
		}
		text, _ := template.Values{Args: values}.Text(s.Request.URL) // every name has a value
		urls[i], _, _ = weburl.Parse(withScheme(text))
	}
	if urls[0] == "" || urls[1] == "" || urls[0].Host() != urls[1].Host() {
		return &Resolved{List: list}
	}
	return &Resolved{First: &crawl.Request{URL: urls[0].Origin() + "/"}, List: list}
}
