package rawjson

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestAppendString(t *testing.T) {
	for s, want := range map[string]string{
		"":                   `""`,
		`<a href="x">&\`:     `"<a href=\"x\">&\\"`,
		"é日👍":                `"é日👍"`,
		"\n\t\x00\x1f":       `"\n\u0009\u0000\u001f"`,
		"\u0085\u2028\u2029": `"\u0085\u2028\u2029"`,
		"a\xFFb":             "\"a\uFFFDb\"",
	} {
		if got := string(AppendString([]byte("x:"), s)); got != "x:"+want {
			t.Errorf("%q: got %s, want x:%s", s, got, want)
		}
	}
}

func TestMarshal(t *testing.T) {
	got, err := Marshal([]any{"<&>", json.RawMessage("{\n \"b\": 1.50, \"a\": \"\xFF\"\n}")})
	if want := "[\"<&>\",{\"b\":1.50,\"a\":\"\uFFFD\"}]"; string(got) != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	if _, err := Marshal(func() {}); err == nil {
		t.Error("a function was marshalled")
	}
}

func TestFieldsKeepTheirOrderAndDigits(t *testing.T) {
	var fields []string
	EachField([]byte(`{"z":"a\"b","n\u00e9":null,"id":12345678901234567890,"p":1.50,"ok":false,"o":{"k":[1]}}`),
		func(name string, value gjson.Result) { fields = append(fields, name+"="+Text(value)) })
	const want = `z=a"b né= id=12345678901234567890 p=1.50 ok=false o={"k":[1]}`
	if got := strings.Join(fields, " "); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
