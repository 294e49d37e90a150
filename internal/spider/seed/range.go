package seed

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strconv"

	"github.com/dogged-crawler/dogged/internal/spider/template"
)

// maxRange is more numbers than a crawl could fetch. It keeps a typing mistake from filling the disk.
const maxRange = 1_000_000_000

var rangePattern = regexp.MustCompile(`^\s*(-?\d+)\s*\.\.\s*(-?\d+)(?:\s+by\s+([1-9]\d*))?\s*$`)

func (s *Source) openRange(args map[string]string) (*Resolved, error) {
	match := rangePattern.FindStringSubmatch(s.Range)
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
	row := func(parser *urlParser, i int64) Row {
		data := template.Merge(s.Data, fmt.Appendf(nil, format, first+i*step))
		return s.row(parser, "", template.Values{Args: args, Data: data})
	}
	list := &List{Name: s.Range, ID: s.id(args, ""), Rows: func(skip int64) iter.Seq2[Row, error] {
		return func(yield func(Row, error) bool) {
			parser := &urlParser{}
			for i := skip; i < count; i++ {
				if !yield(row(parser, i), nil) {
					return
				}
			}
		}
	}}
	if err := row(&urlParser{}, 0).Err; err != nil {
		return nil, fmt.Errorf("the range %s: %w", s.Range, addHint(err, args, []string{"n"}))
	}
	return s.resolveList(list, args), nil
}
