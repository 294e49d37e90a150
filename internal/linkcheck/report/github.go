package report

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// severity ranks a result for code review: what fails the check, what may be wrong, and what only could be better.
type severity int

const (
	failure severity = iota
	warning
	notice
)

func severityOf(r *linkcheck.Report, v linkcheck.Verdict) severity {
	switch {
	case r.Fails(v):
		return failure
	case v.Status == linkcheck.Redirected:
		return notice
	}
	return warning
}

func message(result linkcheck.Result) string {
	return human.Printable(fmt.Sprintf("%s is %s: %s", truncateURL(result.URL), result.Status, explain(result.Verdict)))
}

// repositoryPath returns a source's path as GitHub knows it, which is from the top of the checkout, or "" if it is no file.
func repositoryPath(source string) string {
	if strings.Contains(source, "://") {
		return ""
	}
	absolute, _ := filepath.Abs(source) // if this fails, so does Rel
	workDir, _ := os.Getwd()
	for _, top := range []string{os.Getenv("GITHUB_WORKSPACE"), workDir} {
		if inside, err := filepath.Rel(top, absolute); err == nil && filepath.IsLocal(inside) {
			return filepath.ToSlash(inside)
		}
	}
	return filepath.ToSlash(source)
}

var (
	commandText     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// writeGitHub writes the workflow commands that GitHub Actions shows as annotations.
func writeGitHub(out *bufio.Writer, r *linkcheck.Report) {
	for _, result := range resultsToList(r, false) {
		// The job's log shows only the text, so that has the place too.
		place, text := "", fmt.Sprintf("%s:%d: %s", human.Printable(result.Source), result.Line, message(result))
		if path := repositoryPath(result.Source); path != "" {
			place = fmt.Sprintf("file=%s,line=%d,", commandProperty.Replace(path), result.Line)
		}
		level := [...]string{failure: "error", warning: "warning", notice: "notice"}[severityOf(r, result.Verdict)]
		fmt.Fprintf(out, "::%s %stitle=%s link::%s\n", level, place, result.Status, commandText.Replace(text))
	}
	fmt.Fprintln(out, summary(r))
}
