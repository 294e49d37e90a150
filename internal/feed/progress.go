package feed

import (
	"encoding/json"
	"errors"

	"github.com/dogged-crawler/dogged/internal/feed/format"
)

// intent is what a run said it would do, and may have half done.
type intent string

const (
	appending intent = "append"  // whatever is past the committed length is ours
	replacing intent = "replace" // whatever is in the file may be discarded
	staged    intent = "publish" // Next is whole and durable, and may have been given its name
)

// progress is all that a feed commits. Later versions must be able to read its JSON.
type progress struct {
	ID     int64  `json:"-"`
	Name   string `json:"-"`
	Cursor int64  `json:"-"`
	Error  string `json:"-"`
	Lag    int64  `json:"-"` // when it was loaded

	Output outputOptions `json:"shape"`
	// Token tells this feed's objects and webhook calls from any other's.
	Token   string         `json:"token"`
	Columns format.Columns `json:"columns,omitempty"`
	Intent  intent         `json:"intent,omitempty"`
	// TableColumns gives the column of each field that a table has had.
	TableColumns map[string]string `json:"table_columns,omitempty"`

	// Content is a growing file without its tail, or the last file published.
	Content digest `json:"content,omitzero"`
	Count   int64  `json:"count,omitempty"` // records in a growing file
	Tail    []byte `json:"tail,omitempty"`  // what closes it, while there is no intent

	Limits   string `json:"limits,omitempty"`   // by which the next batch was cut
	Endpoint string `json:"endpoint,omitempty"` // that has the batches so far
	Batch    int64  `json:"batch,omitempty"`    // the last one delivered
	// Through, when past Cursor, fixes the records of the next batch.
	Through      int64  `json:"through,omitempty"`
	StagedDigest digest `json:"next,omitzero"`

	// These are for a fleet. Stager marks the hidden name of the staged file, Place is
	// where a local feed was last written, and Copies are single files that earlier writers left.
	StagingID      string     `json:"stager,omitempty"`
	WriterLocation string     `json:"place,omitempty"`
	Copies         []fileCopy `json:"copies,omitempty"`
}

func loadProgress(store Store) ([]progress, error) {
	feeds, err := store.Feeds()
	all := make([]progress, len(feeds))
	for i, f := range feeds {
		all[i] = progress{ID: f.ID, Name: f.Name, Cursor: f.Cursor, Error: f.Error, Lag: f.Lag}
		err = errors.Join(err, json.Unmarshal(f.Progress, &all[i]))
	}
	return all, err
}
