package report

import (
	"bufio"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// resultsToList leaves out the working and ignored links, unless verbose is set.
func resultsToList(r *linkcheck.Report, verbose bool) []linkcheck.Result {
	var all []linkcheck.Result
	for _, result := range r.Results {
		if verbose || result.Status != linkcheck.Working && result.Status != linkcheck.Ignored {
			all = append(all, result)
		}
	}
	return all
}

// explain describes a verdict in words, including its HTTP status.
func explain(v linkcheck.Verdict) string {
	code := strconv.Itoa(v.Code)
	switch {
	case v.Status == linkcheck.Redirected && v.Permanent:
		return "permanently (" + code + ") to " + v.Info
	case v.Status == linkcheck.Redirected:
		return "temporarily (" + code + ") to " + v.Info
	case v.Code == 0 || v.InfoHasCode:
		return v.Info
	}
	return strings.TrimSpace(v.Info + " (" + code + ")")
}

func summary(r *linkcheck.Report) string {
	counts := map[linkcheck.Status]int64{}
	for _, result := range r.Results {
		counts[result.Status]++
	}
	var parts []string
	for _, status := range []linkcheck.Status{
		linkcheck.Working, linkcheck.Redirected, linkcheck.Broken, linkcheck.Unknown, linkcheck.Ignored,
	} {
		if counts[status] > 0 || status == linkcheck.Working || status == linkcheck.Broken {
			parts = append(parts, human.Number(counts[status])+" "+string(status))
		}
	}
	text := fmt.Sprintf("%s in %s: %s.", human.Plural(int64(len(r.Results)), "link"),
		human.Plural(int64(r.Sources), "document"), strings.Join(parts, ", "))
	if r.Requested+r.Remembered > 0 {
		text += fmt.Sprintf(" Asked for %s and remembered %s.",
			human.Plural(int64(r.Requested), "URL"), human.Number(int64(r.Remembered)))
	}
	return text
}

// truncateURL shortens a long URL, such as a data: URL, that would fill the screen.
func truncateURL(url string) string {
	const maxLength = 300
	if len(url) > maxLength {
		return strings.ToValidUTF8(url[:maxLength], "") + "…"
	}
	return url
}

// writeText starts each line with FILE:LINE, which editors and terminals can open.
func writeText(out *bufio.Writer, r *linkcheck.Report, verbose bool) {
	for results := range bySource(resultsToList(r, verbose)) {
		last := slices.MaxFunc(results, func(a, b linkcheck.Result) int { return a.Line - b.Line })
		width := len(strconv.Itoa(last.Line) + ":")
		for _, result := range results {
			line := fmt.Sprintf("%s:%-*s %-10s %s  %s", result.Source, width,
				strconv.Itoa(result.Line)+":", result.Status, truncateURL(result.URL), explain(result.Verdict))
			fmt.Fprintln(out, strings.TrimSpace(human.Printable(line)))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "%s Took %v.\n", summary(r), human.RoundDuration(r.Took))
}

var backticks = regexp.MustCompile("`+")

// codeSpan quotes any text as a Markdown code span that is also safe in a table cell. Without the quoting, a URL would become a
// link and @name a mention.
func codeSpan(text string) string {
	if text = strings.TrimSpace(human.Printable(text)); text == "" {
		return ""
	}
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + strings.ReplaceAll(text, "|", `\|`) + fence
}

func writeMarkdown(out *bufio.Writer, r *linkcheck.Report, verbose bool) {
	fmt.Fprintf(out, "# Link check\n\n%s\n", summary(r))
	for results := range bySource(resultsToList(r, verbose)) {
		fmt.Fprintf(out, "\n## %s\n\n| Line | Status | Link | Why |\n|---:|---|---|---|\n", codeSpan(results[0].Source))
		for _, result := range results {
			// A backslash before a "|" would cancel the escape that codeSpan adds, and the "|" would end the cell.
			cell := func(text string) string { return codeSpan(strings.ReplaceAll(text, `\|`, `%5C|`)) }
			fmt.Fprintf(out, "| %d | %s | %s | %s |\n", result.Line, result.Status,
				cell(truncateURL(result.URL)), cell(explain(result.Verdict)))
		}
	}
}
