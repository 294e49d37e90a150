package format

import "github.com/tidwall/gjson"

// Layout describes a document whose records another program has rendered, so that they only have to be joined.
// In its strings and in the records, each character stands for the byte with that number, since a feed may have any encoding.
type Layout struct {
	// ID is the name under which an item has its record. See [crawl.Item.Rendered].
	ID        string `json:"id"`
	Head      string `json:"head,omitempty"`
	Separator string `json:"separator,omitempty"` // goes between two records
	Tail      string `json:"tail,omitempty"`
	// Table is set if each record is an object, from the cells of a header to those of a row. Otherwise a record is a string.
	Table *TableLayout `json:"table,omitempty"`
}

// TableLayout is the punctuation of a table. Its columns are those of its first record.
type TableLayout struct {
	Delimiter string `json:"delimiter"`
	LineEnd   string `json:"line_end"`
	// EmptyCell stands for a value that a record lacks, and EmptyRow for a row whose only cell is empty.
	EmptyCell string `json:"empty_cell"`
	EmptyRow  string `json:"empty_row"`
}

// Format returns the format of the layout's documents.
func (l *Layout) Format() Format {
	return Format{ContentType: "application/octet-stream", Tabular: l.Table != nil, newText: func(bool) textFormat { return l }}
}

func appendBytes(out []byte, text string) []byte {
	for _, c := range text {
		out = append(out, byte(c))
	}
	return out
}

func (l *Layout) tail() string { return string(appendBytes(nil, l.Tail)) }

func (l *Layout) head(out []byte, c Columns) []byte {
	if l.Table == nil {
		return appendBytes(out, l.Head)
	}
	if len(c) == 0 {
		return out
	}
	return l.Table.row(appendBytes(out, l.Head), len(c), func(i int) string { return c[i].Name })
}

func (l *Layout) record(out, record []byte, c Columns, first bool) []byte {
	if l.Table != nil {
		cells := c.values(record)
		return l.Table.row(out, len(c), func(i int) string {
			if !cells[i].Exists() {
				return l.Table.EmptyCell
			}
			return cells[i].Str
		})
	}
	if !first {
		out = appendBytes(out, l.Separator)
	}
	return appendBytes(out, gjson.ParseBytes(record).Str)
}

func (t *TableLayout) row(out []byte, width int, cell func(int) string) []byte {
	if width == 1 && cell(0) == t.EmptyCell {
		return appendBytes(out, t.EmptyRow)
	}
	for i := range width {
		if i > 0 {
			out = appendBytes(out, t.Delimiter)
		}
		out = appendBytes(out, cell(i))
	}
	return appendBytes(out, t.LineEnd)
}
