package dogged

import (
	"encoding/json"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// State holds named values that last as long as the crawl. A change is
// committed with its page, or not at all.
type State struct{ page *Page }

// Get decodes the named value into v, and reports whether the value exists. It sees what other pages have committed, and
// this page's own changes.
func (s State) Get(name string, v any) (bool, error) {
	p := s.page
	value, err := p.builder.Env.State(name)
	if err != nil {
		p.storeErr = err
		return false, err
	}
	for _, change := range p.builder.Yield().StateChanges {
		if change.Name == name {
			if value, err = change.Apply(value); err != nil {
				return false, p.fail(err)
			}
		}
	}
	if value == nil {
		return false, nil
	}
	return true, p.fail(json.Unmarshal(value, v))
}

// Set stores v as JSON. If two pages set the same name, the later commit wins. So use [State.Add] to count, and not Get
// followed by Set.
func (s State) Set(name string, v any) error {
	value, err := rawjson.Marshal(v)
	if err == nil {
		s.page.builder.ChangeState(crawl.StateChange{Name: name, Value: value})
		err = s.page.builder.CheckRoom(0)
	}
	return s.page.fail(err)
}

// Add adds n to a counter, which starts at 0. The addition is committed once for the page, however often the handler runs,
// so a counter is exact after any crash.
func (s State) Add(name string, n int64) {
	s.page.builder.ChangeState(crawl.StateChange{Name: name, Add: n})
}
