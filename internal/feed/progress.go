package feed

import (
	"encoding/json"
	"errors"

	"github.com/dogged-crawler/dogged/internal/feed/format"
)

// intent is a step that a run commits before it takes the step. After a crash, the intent tells the next run what may be
// half done.
type intent string

const (
	appending intent = "append"  // whatever is past the committed length is ours
	replacing intent = "replace" // whatever is in the file may be discarded
	staged    intent = "publish" // the document with StagedDigest is durable, and may already have been published
)

// progress is everything that a feed commits. Later versions must be able to read its JSON. The first group of fields is
// stored in [crawl.Feed] instead.
type progress struct {
	ID     int64  `json:"-"`
	Name   string `json:"-"`
	Cursor int64  `json:"-"`
	Error  string `json:"-"`
	Lag    int64  `json:"-"` // as of when the progress was loaded

	Output outputOptions `json:"shape"`
	// Token is a random string that marks this feed's objects and webhook calls, to tell them from another feed's.
	Token   string         `json:"token"`
	Columns format.Columns `json:"columns,omitempty"`
	Intent  intent         `json:"intent,omitempty"`
	// TableColumns maps each field that was ever written to a table to the name of its column.
	TableColumns map[string]string `json:"table_columns,omitempty"`

	// Content is the digest of a growing file without its tail, or of the last document published.
	Content digest `json:"content,omitzero"`
	Count   int64  `json:"count,omitempty"` // records in a growing file
	Tail    []byte `json:"tail,omitempty"`  // the bytes that close a growing file, while no intent is open
	// FirstRecord is where the store's log began when a growing file of changes was begun.
	FirstRecord int64 `json:"first_record,omitempty"`

	Limits   string `json:"limits,omitempty"`   // the batch limits in force when the next batch was cut
	Endpoint string `json:"endpoint,omitempty"` // the S3 endpoint that received the batches so far
	Batch    int64  `json:"batch,omitempty"`    // the number of the last batch delivered
	// Through, when it is past Cursor, is the last record of the next batch or document. StagedDigest is the digest of
	// that document once it is staged.
	Through      int64  `json:"through,omitempty"`
	StagedDigest digest `json:"next,omitzero"`

	// The rest is used only in a fleet. StagingID is part of the hidden name of the staged file. WriterLocation is the
	// machine and folder where a local feed was last written. Copies are the single files that earlier writers left.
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
