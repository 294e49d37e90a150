package store

import (
	"cmp"
	"encoding/json"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// document is a row that is kept whole, as JSON.
type document interface {
	job.Job | job.Version | job.Schedule | job.Sweep
}

func encode[T document](c conn, doc *T) string {
	data, err := rawjson.Marshal(doc)
	c.Fail(err)
	return string(data)
}

// collect appends the documents that q selects, by the next Wait.
func collect[T document](q query, all *[]*T) {
	q.Later(func(r *row) {
		doc := new(T)
		r.c.Fail(json.Unmarshal(r.Blob(), doc))
		*all = append(*all, doc)
	})
}

func documents[T document](q query) (all []*T) {
	collect(q, &all)
	q.c.Wait()
	return all
}

// only returns the document that q selects, or nil.
func only[T document](q query) *T { return cmp.Or(documents[T](q)...) }
