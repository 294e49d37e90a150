package format

// jsonArray is a single JSON array, with each record on a line of its own.
type jsonArray struct{}

func newJSONArray(bool) textFormat { return jsonArray{} }

func (jsonArray) head(out []byte, _ Columns) []byte { return append(out, '[') }
func (jsonArray) tail() string                      { return "\n]\n" }

func (jsonArray) record(out, object []byte, _ Columns, first bool) []byte {
	if !first {
		out = append(out, ',')
	}
	return append(append(out, '\n'), object...)
}
