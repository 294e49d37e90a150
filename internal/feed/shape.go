package feed

import "reflect"

// shape is every choice that decides a feed's bytes.
type shape struct {
	Format      string   `json:"format"`
	Compression string   `json:"compression,omitempty"`
	NoMeta      bool     `json:"no_meta,omitempty"`
	Raw         bool     `json:"raw,omitempty"`
	Types       []string `json:"types,omitempty"`
	Fields      []string `json:"fields,omitempty"`
	Window      string   `json:"window,omitempty"` // only this window's items
}

func (s shape) isTable() bool { return s.Format == tableFormat || s.Format == postgresFormat }

func (s shape) equal(t shape) bool { return reflect.DeepEqual(s, t) }
