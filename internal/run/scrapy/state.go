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

// readState returns the values of the run's window. It empties those of the windows that can never be worked again.
func (q *queue) readState(windows []crawl.Window) (map[string]json.RawMessage, error) {
	values, batch := map[string]json.RawMessage{}, &crawl.Batch{}
	err := q.store.EachState(func(stored string, value []byte) {
		name, label, _ := strings.Cut(stored, " ")
		mayResume := slices.ContainsFunc(windows, func(w crawl.Window) bool { return w.Label == label && w.State == crawl.Abandoned })
		if label == q.window {
			values[name] = value
		} else if !mayResume && !slices.Equal(value, null) {
			batch.State = append(batch.State, crawl.StateChange{Name: stored, Value: null})
		}
	})
	if err == nil && len(batch.State) > 0 {
		_, err = q.commit(batch, &stepped{})
	}
	return values, err
}
