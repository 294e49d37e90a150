package feed

import "reflect"

// outputOptions is every choice that decides a feed's bytes.
type outputOptions struct {
	Format      string   `json:"format"`
	Compression string   `json:"compression,omitempty"`
	NoMeta      bool     `json:"no_meta,omitempty"`
	Raw         bool     `json:"raw,omitempty"`
	Types       []string `json:"types,omitempty"`
	Fields      []string `json:"fields,omitempty"`
	Window      string   `json:"window,omitempty"` // only this window's items
}

func (o outputOptions) isTable() bool { return o.Format == sqliteFormat || o.Format == postgresFormat }

func (o outputOptions) equal(other outputOptions) bool { return reflect.DeepEqual(o, other) }
