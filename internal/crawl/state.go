package crawl

import (
	"fmt"
	"strconv"
)

// StateChange changes one named value in the spider's state. It either sets the value or, if Value is nil, adds to a counter.
type StateChange struct {
	Name  string
	Value []byte // the new value, as JSON
	Add   int64  // the amount to add if Value is nil
}

// Apply returns the JSON value that results from applying the change to old. A nil old means that the name has no value yet.
func (c StateChange) Apply(old []byte) ([]byte, error) {
	if c.Value != nil {
		return c.Value, nil
	}
	n, err := strconv.ParseInt(string(old), 10, 64)
	if old != nil && err != nil {
		return nil, fmt.Errorf("cannot add to state %q: it holds something other than an integer", c.Name)
	}
	return strconv.AppendInt(nil, n+c.Add, 10), nil
}
