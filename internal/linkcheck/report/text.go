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

// listed returns the results that a person needs to see.
func listed(r *linkcheck.Report, verbose bool) []linkcheck.Result {
	var all []linkcheck.Result
	for _, result := range r.Results {
		if verbose || result.Status != linkcheck.Working && result.Status != linkcheck.Ignored {
			all = append(all, result)
		}
	}
	return all
}

// explain puts a verdict in words, with its code.
func explain(v linkcheck.Verdict) string {
	code := strconv.Itoa(v.Code)
	switch {
	case v.Status == linkcheck.Redirected && v.Permanent:
		return "permanently (" + code + ") to " + v.Info
	case v.Status == linkcheck.Redirected:
		return "temporarily (" + code + ") to " + v.Info
	case v.Code == 0 || strings.Contains(v.Info, code+" "):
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
	if r.Asked+r.Recalled > 0 {
		text += fmt.Sprintf(" Asked for %s and remembered %s.",
			human.Plural(int64(r.Asked), "URL"), human.Number(int64(r.Recalled)))
	}
	return text
}

// brief keeps a data: URL from filling the screen.
func brief(url string) string {
	const most = 300
	if len(url) > most {
		return strings.ToValidUTF8(url[:most], "") + "…"
	}
	return url
}

// writeText starts each line with FILE:LINE, which editors and terminals can open.
func writeText(out *bufio.Writer, r *linkcheck.Report, verbose bool) {
	for results := range bySource(listed(r, verbose)) {
		last := slices.MaxFunc(results, func(a, b linkcheck.Result) int { return a.Line - b.Line })
		width := len(strconv.Itoa(last.Line) + ":")
		for _, result := range results {
			line := fmt.Sprintf("%s:%-*s %-10s %s  %s", result.Source, width,
				strconv.Itoa(result.Line)+":", result.Status, brief(result.URL), explain(result.Verdict))
			fmt.Fprintln(out, strings.TrimSpace(human.Printable(line)))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "%s Took %v.\n", summary(r), human.RoundDuration(r.Took))
}

var backticks = regexp.MustCompile("`+")

// literal makes a code span of any text, in a table's cell too. Outside one, a URL would become a link and a @name a mention.
func literal(text string) string {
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
	for results := range bySource(listed(r, verbose)) {
		fmt.Fprintf(out, "\n## %s\n\n| Line | Status | Link | Why |\n|---:|---|---|---|\n", literal(results[0].Source))
		for _, result := range results {
			// A backslash before a bar would undo its escape, and end the cell.
			cell := func(text string) string { return literal(strings.ReplaceAll(text, `\|`, `%5C|`)) }
			fmt.Fprintf(out, "| %d | %s | %s | %s |\n", result.Line, result.Status,
				cell(brief(result.URL)), cell(explain(result.Verdict)))
		}
	}
}
