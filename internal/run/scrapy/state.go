package scrapy

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// A window stands for one run of Scrapy, which starts with no state. So each value is stored under its name, a space, and
// the window's label.

var null = []byte("null")

func (q *queue) stateChanges(values map[string]json.RawMessage) (changes []crawl.StateChange) {
	for name, value := range values {
		changes = append(changes, crawl.StateChange{Name: name + " " + q.window, Value: value})
	}
	return changes
}

// spiderState names the one value that may be large. The others say how the window's requests and items were stored.
const spiderState = "spider"

// readState fills in the values of the run's window, and of the one before it. It empties spider.state in the windows that
// have ended.
func (q *queue) readState(windows []crawl.Window, reply *opened) error {
	reply.State, reply.StateBefore = map[string]json.RawMessage{}, map[string]json.RawMessage{}
	batch := &crawl.Batch{}
	err := q.store.EachState(func(stored string, value []byte) {
		name, label, _ := strings.Cut(stored, " ")
		mayResume := slices.ContainsFunc(windows, func(w crawl.Window) bool {
			return w.Label == label && w.State == crawl.Abandoned
		})
		switch {
		case label == q.window:
			reply.State[name] = value
		case name == spiderState && !mayResume && !slices.Equal(value, null):
			batch.State = append(batch.State, crawl.StateChange{Name: stored, Value: null})
		case name != spiderState && label == reply.Before:
			reply.StateBefore[name] = value
		}
	})
	if err == nil && len(batch.State) > 0 {
		_, err = q.commit(batch, &stepped{})
	}
	return err
}
