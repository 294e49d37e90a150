package queue

import (
	"cmp"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// document is a type that is stored whole, as JSON, in a row's doc column.
type document interface {
	job.Job | job.Version | job.Schedule | job.Sweep
}

func encode[T document](c conn, doc *T) string {
	data, err := rawjson.Marshal(doc)
	c.Fail(err)
	return string(data)
}

// collect appends the documents that q selects to all. They are there only after the transaction's next Wait, or its end.
func collect[T document](q sqldb.Query, all *[]*T) {
	q.Later(func(r *sqldb.Row) {
		doc := new(T)
		r.JSON(doc)
		*all = append(*all, doc)
	})
}

func documents[T document](q sqldb.Query) (all []*T) {
	collect(q, &all)
	q.Conn.Wait()
	return all
}

// firstDocument returns the first document that q selects, or nil.
func firstDocument[T document](q sqldb.Query) *T { return cmp.Or(documents[T](q)...) }
