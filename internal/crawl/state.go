package crawl

import (
	"fmt"
	"strconv"
)

// StateChange sets a value in the spider's state or, if Value is nil, adds to it.
type StateChange struct {
	Name  string
	Value []byte // JSON
	Add   int64
}

// Apply returns the JSON that the change makes of old, which is nil if the name is unset.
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
