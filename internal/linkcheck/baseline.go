package linkcheck

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// baseline counts the bad links that are let pass. A link is known by its source and its URL, so it may move to another line.
type baseline map[baselineEntry]int

type baselineEntry struct {
	Source string `json:"source"`
	URL    string `json:"url"`
}

// readBaseline returns nil if the options name none.
func readBaseline(o *Options) (baseline, error) {
	if o.baseline == "" && o.updateBaseline {
		return nil, errors.New("--update-baseline needs --baseline FILE")
	} else if o.baseline == "" {
		return nil, nil
	}
	data, err := os.ReadFile(o.baseline)
	if err != nil && (!o.updateBaseline || !errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("read the baseline: %w; --update-baseline makes one", err)
	}
	b := baseline{}
	for i, line := range strings.Split(charset.DecodeFile(data), "\n") {
		var entry baselineEntry
		if strings.TrimSpace(line) == "" {
			continue
		} else if json.Unmarshal([]byte(line), &entry) != nil || entry.Source == "" {
			return nil, fmt.Errorf(`%s:%d: want a line like {"source":"docs/a.md","url":"gone.md"}; mend it, or name another --baseline`,
				o.baseline, i+1)
		}
		b[entry]++
	}
	return b, nil
}

func (b baseline) write(path string) error {
	var out bytes.Buffer
	encoder := rawjson.NewEncoder(&out)
	for _, entry := range slices.SortedFunc(maps.Keys(b), func(x, y baselineEntry) int {
		return cmp.Or(cmp.Compare(x.Source, y.Source), cmp.Compare(x.URL, y.URL))
	}) {
		for range b[entry] {
			_ = encoder.Encode(entry) // a buffer takes anything
		}
	}
	return replaceFile(path, out.Bytes())
}

// baselineName gives a file's path from the baseline's folder, so that it does not matter where the check is run.
func (c *checker) baselineName(name, path string) string {
	if path == "" {
		return name
	}
	inside, _ := filepath.Rel(filepath.Dir(c.inputs.abs(c.options.baseline)), path) // this fails only across drives
	return filepath.ToSlash(cmp.Or(inside, path))
}

func (c *checker) baselineEntryOf(occ occurrence) baselineEntry {
	return baselineEntry{c.baselineName(occ.Source, occ.file), occ.URL}
}

// updatedBaseline lists the links that fail now, and keeps the old entries on which this check has no verdict.
func (c *checker) updatedBaseline(all []occurrence, fails func(Verdict) bool) baseline {
	isRead := map[string]bool{}
	for _, s := range c.inputs.sources {
		isRead[c.baselineName(s.name, s.path)] = true
	}
	updated, undecided := baseline{}, baseline{}
	for _, occ := range all {
		entry := c.baselineEntryOf(occ)
		if occ.from != nil { // otherwise it stands for an input that could not be read
			isRead[entry.Source] = true
		}
		if fails(occ.Verdict) && occ.Cause != Unanswered {
			updated[entry]++
		} else if occ.Status == Ignored || occ.Status == Unknown {
			undecided[entry]++
		}
	}
	folder := filepath.Dir(c.options.baseline)
	for entry, n := range c.baseline {
		kept := min(n, updated[entry]+undecided[entry])
		if !isRead[entry.Source] && (strings.Contains(entry.Source, "://") || isFile(filepath.Join(folder, entry.Source))) {
			kept = n
		}
		updated[entry] = max(updated[entry], kept)
	}
	return updated
}

// applyBaseline marks the failures that the baseline lists as ignored, after updating it if the options say so.
func (c *checker) applyBaseline(all []occurrence, fails func(Verdict) bool) error {
	current := c.updatedBaseline(all, fails)
	var mended int64
	for entry, n := range c.baseline {
		mended += int64(max(n-current[entry], 0))
	}
	if c.options.updateBaseline {
		if err := current.write(c.options.baseline); err != nil {
			return fmt.Errorf("write the baseline: %w", err)
		}
		c.baseline = current
	} else if mended > 0 {
		links := human.Plural(mended, "link")
		c.hooks.Notify(fmt.Sprintf("Mended since the baseline: %s. --update-baseline takes those out.", links))
	}
	var passed int64
	for i, occ := range all {
		if v, entry := &all[i].Verdict, c.baselineEntryOf(occ); fails(*v) && c.baseline[entry] > 0 {
			c.baseline[entry]--
			v.Status, v.Cause, v.Info = Ignored, 0, fmt.Sprintf("in the baseline, and %s: %s", v.Status, v.Info)
			passed++
		}
	}
	c.hooks.Notify(fmt.Sprintf("%s lets %s pass.", c.options.baseline, human.Plural(passed, "bad link")))
	return nil
}
