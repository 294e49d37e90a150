// Package report writes what a link check found, for people and for programs.
package report

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/dogged-crawler/dogged/internal/linkcheck"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// A writer writes a report in one format. It may ignore write errors, because out keeps the first error until Flush.
type writer func(out *bufio.Writer, r *linkcheck.Report)

// Write writes a report in the format that the options name. If the report goes to a file, stdout also gets the text format.
func Write(stdout io.Writer, r *linkcheck.Report, o *linkcheck.Options) error {
	text := func(out *bufio.Writer, r *linkcheck.Report) { writeText(out, r, o.Verbose) }
	write := map[string]writer{
		"text":     text,
		"json":     writeJSON,
		"junit":    writeJUnit,
		"sphinx":   writeSphinxJSON,
		"github":   writeGitHub,
		"sarif":    writeSARIF,
		"markdown": func(out *bufio.Writer, r *linkcheck.Report) { writeMarkdown(out, r, o.Verbose) },
	}[o.Format]
	var err error
	switch {
	case o.Output == "" || o.Output == "-":
		return write.to(stdout, r)
	case o.Format == "sphinx":
		err = cmp.Or(write.toFile(filepath.Join(o.Output, "output.json"), r),
			writer(writeSphinxText).toFile(filepath.Join(o.Output, "output.txt"), r))
	default:
		err = write.toFile(o.Output, r)
	}
	return errors.Join(writer(text).to(stdout, r), err)
}

func (w writer) to(destination io.Writer, r *linkcheck.Report) error {
	out := bufio.NewWriterSize(destination, 64<<10)
	w(out, r)
	return out.Flush()
}

func (w writer) toFile(path string, r *linkcheck.Report) error {
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	var file *os.File
	if err == nil {
		file, err = os.Create(path)
	}
	if err == nil {
		err = errors.Join(w.to(file, r), file.Close())
	}
	if err != nil {
		return fmt.Errorf("write the report: %w; mend that, or name another --output", err)
	}
	return nil
}

// bySource yields each group of consecutive results that have the same source.
func bySource(results []linkcheck.Result) iter.Seq[[]linkcheck.Result] {
	return func(yield func([]linkcheck.Result) bool) {
		for start, end := 0, 1; end <= len(results); end++ {
			if end == len(results) || results[end].Source != results[start].Source {
				if !yield(results[start:end]) {
					return
				}
				start = end
			}
		}
	}
}

func writeJSON(out *bufio.Writer, r *linkcheck.Report) {
	type line struct {
		Source    string           `json:"source"`
		Line      int              `json:"line"`
		URL       string           `json:"url"`
		Status    linkcheck.Status `json:"status"`
		Code      int              `json:"code"`
		Info      string           `json:"info"`
		Permanent *bool            `json:"permanent,omitempty"`
	}
	e := rawjson.NewEncoder(out)
	for _, result := range r.Results {
		l := line{result.Source, result.Line, result.URL, result.Status, result.Code, result.Info, nil}
		if result.Status == linkcheck.Redirected {
			l.Permanent = &result.Permanent
		}
		_ = e.Encode(l)
	}
}
