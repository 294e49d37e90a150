package cli

import (
	"encoding/json"
	"io"
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\pL\pN_./:=-]+$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

func jsonEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
