package feed

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// Finding is the result of verifying one feed.
type Finding struct {
	Text    string
	Verdict Verdict
}

// Verdict sums a finding up.
type Verdict string

// The verdicts. A feed that is Behind is completed by the next run that names it.
const (
	OK      Verdict = "ok"
	Behind  Verdict = "behind"
	Problem Verdict = "problem"
)

// Verify checks that each single local file matches its committed checksum and, if its format is appendable, that it holds
// the store's records, and that a corpus has each page's file. It does not read batches, buckets, webhooks or tables,
// which belong to their readers once delivered.
func Verify(config *Config) ([]Finding, error) {
	all, err := loadProgress(config.Store)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, p := range all {
		var finding Finding
		path, records := ResolveName(config.Home, p.Name), source{p.Output, config.Store}
		switch {
		case p.Name == stdout:
			continue
		case p.Output.Format == corpusFormat:
			finding, err = newCorpus(path, records).verify(p.Cursor)
		case !isLocal(p.Name) || strings.Contains(p.Name, batchPlaceholder) || p.Output.isTable():
			finding.Text = fmt.Sprintf("has been given the items up to number %d; its contents are not checked", p.Cursor)
		default:
			finding, err = verifyFile(path, records, p)
		}
		if err != nil {
			return nil, err
		}
		finding.Verdict = cmp.Or(finding.Verdict, OK)
		if finding.Verdict != Problem && p.Lag > 0 {
			finding = Finding{fmt.Sprintf("%s, and is %d behind the store", finding.Text, p.Lag), Behind}
		}
		if finding.Verdict == Behind {
			finding.Text += "; a crawl that names it completes it"
		}
		finding.Text = path + " " + finding.Text
		findings = append(findings, finding)
	}
	return findings, nil
}

func verifyFile(path string, s source, p progress) (Finding, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Finding{"is missing", Behind}, nil
	}
	if err != nil {
		return Finding{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Finding{}, err
	}
	if p.Intent == replacing || p.Intent == staged || p.Content.Length == 0 && p.Intent != "" {
		return Finding{"is not whole yet", Behind}, nil
	}
	if ok, err := p.matches(file, info.Size()); !ok {
		return Finding{"was changed since dogged wrote it; crawl with --overwrite to write it again", Problem}, err
	}
	if s.fileFormat().WholeOnly() || p.Content.Length == 0 {
		return Finding{Text: "is as dogged wrote it"}, nil
	}
	if s.Changes {
		if pruned, err := s.wasPruned(p); pruned || err != nil {
			return Finding{Text: "is as dogged wrote it"}, err
		}
	}
	var want digest
	encoder := s.newEncoder(p.Columns, 0)
	if err := encoder.Write(&want, true, s.objects(0, p.Cursor), false); err != nil {
		return Finding{}, err
	}
	if pruned := p.Count - encoder.Count(); pruned > 0 {
		return Finding{Text: fmt.Sprintf("is as dogged wrote it; %d of its records have been pruned from the store", pruned)}, nil
	}
	var got digest
	content, err := s.decompress(io.NewSectionReader(file, 0, p.Content.Length))
	if err == nil {
		defer content.Close()
		got, err = digestOf(content)
	}
	if err != nil || got != want {
		return Finding{"does not hold the items that the store has; delete it and crawl to write it again", Problem}, nil
	}
	return Finding{Text: fmt.Sprintf("holds its %d records, each once", encoder.Count())}, nil
}
