package cli

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/dogged-crawler/dogged/internal/text/human"
)

var plainWord = regexp.MustCompile(`^[\pL\pN_./:=-]+$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// printLine prints one line. It replaces control characters, because the line may hold crawled text.
func printLine(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, human.Printable(fmt.Sprintf(format, args...)))
}
