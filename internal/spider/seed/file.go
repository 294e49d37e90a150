package seed

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider/template"
)

// openFile detects the layout of a seed file and checks its first rows. The rest is read when the list is iterated.
func (s *Source) openFile(args map[string]string) (*Resolved, error) {
	info, err := os.Stat(s.File)
	if err != nil {
		return nil, fmt.Errorf("the seeds: %w", err)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file, which seeds must be in for a crawl to resume", s.File)
	}
	needed := slices.DeleteFunc(append(s.Request.Names(), s.Columns...), func(name string) bool {
		return template.Values{Args: args, Data: s.Data}.Get(name).Exists()
	})
	t, err := detectLayout(s.File, s.Column, s.Request.URL == "", needed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.File, err)
	}
	for _, name := range t.names {
		if _, taken := args[name]; taken && slices.Index(t.names, name) != t.urlColumn {
			return nil, fmt.Errorf("%s has a column %s, which is the name of an argument too; give one of them another",
				s.File, name)
		}
	}
	list := &List{Name: s.File, ID: s.id(args, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))}
	list.Rows = func(skip int64) iter.Seq2[Row, error] {
		return func(yield func(Row, error) bool) {
			n, parser := int64(0), &urlParser{}
			for record, err := range t.records() {
				if err != nil {
					yield(Row{}, crawl.Usagef("%s: %w", s.File, err))
					return
				}
				n++
				if n <= skip {
					continue
				}
				text, data := t.split(record.cells)
				row := s.row(parser, text, template.Values{Args: args, Data: template.Merge(s.Data, data)})
				if err := t.check(record, text); err != nil {
					row = Row{Err: err}
				}
				if row.Err != nil {
					row.Err = fmt.Errorf("%s:%d: %w", s.File, record.line, row.Err)
				}
				if !yield(row, nil) {
					return
				}
			}
		}
	}
	return s.resolveList(list, args), checkFirstRows(list)
}

// checkFirstRows returns an error if the list is empty, or if none of its first sampleRows rows is valid.
func checkFirstRows(list *List) (firstErr error) {
	badRows := 0
	for row, err := range list.Rows(0) {
		if err != nil || row.Err == nil {
			return err
		}
		firstErr = cmp.Or(firstErr, row.Err)
		badRows++
		if badRows == sampleRows {
			break
		}
	}
	return cmp.Or(firstErr, fmt.Errorf("%s has no rows", list.Name))
}
