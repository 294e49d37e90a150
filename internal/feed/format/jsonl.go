package format

// jsonLines is JSON Lines: each record on a line of its own, with no head or tail.
type jsonLines struct{}

func newJSONLines(bool) textFormat { return jsonLines{} }

func (jsonLines) head(out []byte, _ Columns) []byte { return out }
func (jsonLines) tail() string                      { return "" }

func (jsonLines) record(out, object []byte, _ Columns, _ bool) []byte {
	return append(append(out, object...), '\n')
}
