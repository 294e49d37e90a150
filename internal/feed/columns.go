package feed

import (
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed/format"
)

func namedColumns(names []string) (c format.Columns) {
	for _, name := range names {
		c = append(c, format.Column{Name: name})
	}
	return c
}

// initialColumns returns the columns that are known before any record is read: those of #fields=, or else those that the
// spider declares.
func (o outputOptions) initialColumns(declared []crawl.ItemType) format.Columns {
	fields := o.declaredFields(declared)
	switch {
	case !o.fileFormat().Tabular:
		return nil
	case len(o.Fields) > 0:
		fields = slices.Clone(o.Fields)
	case len(fields) > 0 && !o.NoMeta:
		fields = append(fields, crawl.MetaFields...)
	}
	if o.Changes && len(fields) > 0 && !slices.Contains(fields, changeField) {
		fields = append(fields, changeField)
	}
	return namedColumns(fields)
}

// extendColumns returns a copy of c that also covers the fields and values of objects. It returns nil if the format is not
// tabular.
func (o outputOptions) extendColumns(c format.Columns, objects format.Objects) (format.Columns, error) {
	if !o.fileFormat().Tabular {
		return nil, nil
	}
	if o.Layout != nil {
		return firstColumns(c, objects)
	}
	c = slices.Clone(c)
	err := objects(c.AddFields)
	return c, err
}

// metaLast moves the columns that dogged adds, such as _type, behind the items' own, unless #fields= gives an order.
func (o outputOptions) metaLast(c format.Columns) format.Columns {
	if ours := append(slices.Clone(crawl.MetaFields), changeField); len(o.Fields) == 0 {
		slices.SortStableFunc(c, func(a, b format.Column) int {
			return slices.Index(ours, a.Name) - slices.Index(ours, b.Name)
		})
	}
	return c
}
