package spiderfile

import (
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// appendRow appends a row as a JSON object of texts.
func appendRow(out []byte, page *pageContext, row extract.Row) ([]byte, error) {
	out = append(out, '{')
	for i, name := range row.Names {
		if i > 0 {
			out = append(out, ',')
		}
		out = rawjson.AppendString(append(rawjson.AppendString(out, name), ':'), row.Values[i].Text())
		if err := page.CheckRoom(len(out)); err != nil { // colspan and rowspan can repeat a large cell many times
			return nil, err
		}
	}
	return append(out, '}'), nil
}

// appendTable appends a table as a JSON array of its rows.
func appendTable(out []byte, page *pageContext, table extract.Node) ([]byte, error) {
	rows, _, err := table.Table()
	out = append(out, '[')
	for i := 0; i < len(rows) && err == nil; i++ {
		if i > 0 {
			out = append(out, ',')
		}
		out, err = appendRow(out, page, rows[i])
	}
	return append(out, ']'), err
}
