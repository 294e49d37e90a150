package cli

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/dogged-crawler/dogged/internal/text/human"
)

// console is the program's name and its output streams, which every command needs.
type console struct {
	program        string
	stdout, stderr io.Writer
}

// examples formats command lines for a command's help, each after the program's name.
func (c console) examples(lines ...string) string {
	return "  " + c.program + " " + strings.Join(lines, "\n  "+c.program+" ")
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:=-]+$`)

// shellWord quotes s for a POSIX shell, if it needs that.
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
