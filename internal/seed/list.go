package seed

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/blueprint"
	"github.com/dogged-crawler/dogged/internal/crawl"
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

func (s *Source) id(args map[string]string, more string) string {
	return weburl.OwnKey(fmt.Sprintf("%v %v %s", *s, args, more)).String()
}

func (s *Source) row(text string, values blueprint.Values) Row {
	var err error
	if s.Request.URL != "" {
		text, err = values.URL(s.Request.URL)
	}
	if err != nil {
		return Row{Fault: err}
	}
	u, user, err := weburl.Parse(withScheme(text))
	switch {
	case err != nil || !hasScheme(text) && !looksLikeURL(text):
		return Row{Fault: fmt.Errorf("%.100q is not a URL", weburl.Redact(text))}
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

func hasScheme(text string) bool {
	return len(text) > 8 && (strings.EqualFold(text[:7], "http://") || strings.EqualFold(text[:8], "https://"))
}

var (
	bareURL = regexp.MustCompile(`^(?://)?(?:((?i:localhost)|\d+\.\d+\.\d+\.\d+|\[[0-9a-fA-F:]+\])|(?:[\pL\pN_-]+\.)+\pL[\pL\pN-]+\.?)(?::\d+)?(?:[/?#].*)?$`)
	numbers = regexp.MustCompile(`^\s*(-?\d+)\s*\.\.\s*(-?\d+)(?:\s+by\s+([1-9]\d*))?\s*$`)
)

func looksLikeURL(text string) bool { return hasScheme(text) || bareURL.MatchString(text) }

// withScheme takes a name for https, and an address or localhost, which seldom have a certificate, for http.
func withScheme(text string) string {
	if hasScheme(text) {
		return text
	}
	if match := bareURL.FindStringSubmatch(text); match != nil && match[1] != "" {
		return "http://" + strings.TrimPrefix(text, "//")
	}
	return "https://" + strings.TrimPrefix(text, "//")
}

// maxRange is more than a crawl could fetch, and keeps a slip from filling the disk.
const maxRange = 1_000_000_000

func (s *Source) openRange(args map[string]string) (*Opened, error) {
	match := numbers.FindStringSubmatch(s.Range)
	if match == nil {
		return nil, fmt.Errorf("%.60q is not a range; write one as 1..500, 001..500 or 0..1000 by 50", s.Range)
	}
	first, err1 := strconv.ParseInt(match[1], 10, 62)
	last, err2 := strconv.ParseInt(match[2], 10, 62)
	step, err3 := strconv.ParseInt(cmp.Or(match[3], "1"), 10, 62)
	if last < first {
		step = -step
	}
	count := (last-first)/step + 1
	if errors.Join(err1, err2, err3) != nil || count > maxRange {
		return nil, fmt.Errorf("the range %.60s is too large; the limit is %d numbers", s.Range, maxRange)
	}
	if _, taken := args["n"]; taken {
		return nil, errors.New("${n} is a range's number; give the argument n another name")
	}
	format := `{"n":%d}`
	if len(match[1]) > 1 && match[1][0] == '0' {
		format = `{"n":"%0` + strconv.Itoa(len(match[1])) + `d"}`
	}
	row := func(i int64) Row {
		return s.row("", blueprint.Values{Args: args, Data: blueprint.Merge(s.Data, fmt.Appendf(nil, format, first+i*step))})
	}
	list := &List{Name: s.Range, ID: s.id(args, ""), Rows: func(skip int64) iter.Seq2[Row, error] {
		return func(yield func(Row, error) bool) {
			for i := skip; i < count && yield(row(i), nil); {
				i++
			}
		}
	}}
	if err := row(0).Fault; err != nil {
		return nil, fmt.Errorf("the range %s: %w", s.Range, explain(err, args, []string{"n"}))
	}
	return s.opened(list, args), nil
}

func (s *Source) openFile(args map[string]string) (*Opened, error) {
	info, err := os.Stat(s.File)
	if err != nil {
		return nil, fmt.Errorf("the seeds: %w", err)
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file, which seeds must be in for a crawl to resume", s.File)
	}
	needed := slices.DeleteFunc(append(s.Request.Names(), s.Columns...), func(name string) bool { return blueprint.Values{Args: args, Data: s.Data}.Get(name).Exists() })
	t, err := surveyTable(s.File, s.Column, s.Request.URL == "", needed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.File, err)
	}
	for _, name := range t.names {
		if _, taken := args[name]; taken && slices.Index(t.names, name) != t.url {
			return nil, fmt.Errorf("%s has a column %s, which is the name of an argument too; give one of them another", s.File, name)
		}
	}
	list := &List{Name: s.File, ID: s.id(args, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))}
	list.Rows = func(skip int64) iter.Seq2[Row, error] {
		return func(yield func(Row, error) bool) {
			n := int64(0)
			for record, err := range t.records() {
				if err != nil {
					yield(Row{}, crawl.Usagef("%s: %w", s.File, err))
					return
				}
				if n++; n <= skip {
					continue
				}
				text, data := t.split(record.cells)
				row := s.row(text, blueprint.Values{Args: args, Data: blueprint.Merge(s.Data, data)})
				if t.isTooWide(record) {
					row = Row{Fault: errors.New("it has more cells than the header; put quotes round a cell that holds the separator")}
				}
				if row.Fault != nil {
					row.Fault = fmt.Errorf("%s:%d: %w", s.File, record.line, row.Fault)
				}
				if !yield(row, nil) {
					return
				}
			}
		}
	}
	return s.opened(list, args), checkStart(list)
}

// opened gives a list a first request if its URLs are built on one host.
func (s *Source) opened(list *List, args map[string]string) *Opened {
	var urls [2]weburl.URL
	for i, filler := range []string{"1", "2"} {
		values := map[string]string{}
		maps.Copy(values, args)
		for _, name := range blueprint.Names(s.Request.URL) {
			if _, isArg := args[name]; !isArg {
				values[name] = filler
			}
		}
		text, _ := blueprint.Values{Args: values}.Text(s.Request.URL) // every name has a value
		urls[i], _, _ = weburl.Parse(withScheme(text))
	}
	if urls[0] == "" || urls[1] == "" || urls[0].Host() != urls[1].Host() {
		return &Opened{List: list}
	}
	return &Opened{First: &crawl.Request{URL: urls[0].Origin() + "/"}, List: list}
}

// checkStart refuses a list whose first rows are all wrong.
func checkStart(list *List) (fault error) {
	faults := 0
	for row, err := range list.Rows(0) {
		if err != nil || row.Fault == nil {
			return err
		}
		fault = cmp.Or(fault, row.Fault)
		if faults++; faults == sampleRows {
			break
		}
	}
	return cmp.Or(fault, fmt.Errorf("%s has no rows", list.Name))
}
