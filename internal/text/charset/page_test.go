package charset

import (
	"bytes"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/conformance"
)

func TestHTML5libEncodings(t *testing.T) {
	count := 0
	for name, data := range conformance.Files(t, "encoding/*.dat") {
		for _, c := range bytes.Split(data, []byte("#data\n"))[1:] {
			body, rest, _ := bytes.Cut(c, []byte("\n#encoding\n"))
			label, _, _ := strings.Cut(string(rest), "\n")
			count++
			if got, _ := sniff("", body); got != lookup(label) {
				t.Errorf("%s: got %v, want %s, for %.200q", name, got, label, body)
			}
		}
	}
	if count != 82 {
		t.Errorf("read %d cases, want 82", count)
	}
}
