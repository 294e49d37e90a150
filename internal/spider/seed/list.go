package seed

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"regexp"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// List holds the seeds of a file or a range. There can be any number, so they are produced on demand.
type List struct {
	// Name identifies the list in messages. ID is the key under which the store records how much of the list is loaded; it
	// changes whenever the seeds may have changed.
	Name, ID string
	// Priority is that of all its seeds.
	Priority int
	// Rows yields the rows in order, leaving out the first skip of them. It stops after yielding an error.
	Rows func(skip int64) iter.Seq2[Row, error]
}

// Row holds a seed, or the reason why the row gives no seed. Both fields are nil if the filter excluded the row.
type Row struct {
	Request *crawl.Request
	Err     error
}

// id returns the ID of the list. fileVersion tells apart the versions of a file, and is empty for a range.
//
// The ID is stored, and is a hash of the source printed with %v. Adding, removing, reordering or retyping a field of
// [Source], [Filter] or [template.Request] would change it, and a resumed crawl would load its lists again.
func (s *Source) id(args map[string]string, fileVersion string) string {
	return weburl.CustomKey(fmt.Sprintf("%v %v %s", *s, args, fileVersion)).String()
}

// row makes the seed for one row. Its URL is text, unless the source has a URL template, which is filled in with values.
func (s *Source) row(parser *urlParser, text string, values template.Values) Row {
	var err error
	if s.Request.URL != "" {
		text, err = values.URL(s.Request.URL)
	}
	if err != nil {
		return Row{Err: err}
	}
	u, user, err := parser.parse(withScheme(text))
	switch {
	case err != nil || !weburl.HasScheme(text) && !looksLikeURL(text):
		return Row{Err: fmt.Errorf("%.100q is not a URL", secret.MaskURL(text))}
	case user != nil:
		return Row{Err: errors.New("its URL holds a password, which would be stored; give that with --auth")}
	case !s.Filter.Allows(u):
		return Row{}
	}
	r, err := s.Request.Fill(u+weburl.URL(weburl.Route(text)), values)
	if err != nil {
		return Row{Err: err}
	}
	return Row{Request: r}
}

// urlParser is [weburl.Parse] for the rows of a list. Most lists have long runs of URLs on one origin. Those are resolved as
// the links of a page there would be, which for a simple path takes a tenth of the time.
type urlParser struct {
	root string       // of the last URL's origin, with its slash
	base *weburl.Base // made when root comes up a second time
}

func (p *urlParser) parse(text string) (weburl.URL, *url.Userinfo, error) {
	if p.root != "" && strings.HasPrefix(text, p.root) {
		if p.base == nil {
			p.base = new(weburl.NewBase(weburl.URL(p.root), "", nil))
		}
		u, err := p.base.Resolve(text)
		return u, nil, err
	}
	u, user, err := weburl.Parse(text)
	if err == nil {
		*p = urlParser{root: u.Origin() + "/"}
	}
	return u, user, err
}

// schemelessURL matches a URL such as example.com/a. Its group is set for localhost and IP addresses.
var schemelessURL = regexp.MustCompile(`^(?://)?(?:((?i:localhost)|\d+\.\d+\.\d+\.\d+|\[[0-9a-fA-F:]+\])|` +
	`(?:[\pL\pN_-]+\.)+\pL[\pL\pN-]+\.?)(?::\d+)?(?:[/?#].*)?$`)

func looksLikeURL(text string) bool { return weburl.HasScheme(text) || schemelessURL.MatchString(text) }

// withScheme adds a scheme to a URL that has none: https for a domain name, and http for an IP address or localhost, which
// seldom have a certificate.
func withScheme(text string) string {
	if weburl.HasScheme(text) {
		return text
	}
	if match := schemelessURL.FindStringSubmatch(text); match != nil && match[1] != "" {
		return "http://" + strings.TrimPrefix(text, "//")
	}
	return "https://" + strings.TrimPrefix(text, "//")
}

// resolveList wraps a list in a [Resolved], and sets First if all of the list's URLs are on one host. To find that out, it
// fills in the URL template with two different values and compares the hosts.
func (s *Source) resolveList(list *List, args map[string]string) *Resolved {
	list.Priority = s.Request.Priority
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
