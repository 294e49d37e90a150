package report

import (
	"bufio"
	"encoding/xml"
	"fmt"

	"github.com/dogged-crawler/dogged/internal/linkcheck"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Time   string       `xml:"time,attr"`
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string           `xml:"message,attr"`
	Type    linkcheck.Status `xml:"type,attr"`
}

// writeJUnit writes one test suite for each source. A link that fails the check is a JUnit error if it is unanswered, and
// otherwise a JUnit failure.
func writeJUnit(out *bufio.Writer, r *linkcheck.Report) {
	all := junitSuites{
		junitCounts: junitCounts{Name: "links", Tests: len(r.Results)}, Time: fmt.Sprintf("%.3f", r.Took.Seconds()),
	}
	for results := range bySource(r.Results) {
		suite := junitSuite{junitCounts: junitCounts{Name: results[0].Source, Tests: len(results)}}
		for _, result := range results {
			c := junitCase{
				Name:  fmt.Sprintf("%s (line %d)", truncateURL(result.URL), result.Line),
				Class: result.Source, File: result.Source, Line: result.Line,
			}
			switch note := (&junitMessage{explain(result.Verdict), result.Status}); {
			case r.Fails(result.Verdict) && result.Cause == linkcheck.Unanswered:
				c.Error, suite.Errors = note, suite.Errors+1
			case r.Fails(result.Verdict):
				c.Failure, suite.Failures = note, suite.Failures+1
			case result.Status == linkcheck.Redirected:
				c.Output = "redirected " + note.Message
			case result.Status != linkcheck.Working:
				c.Skipped, suite.Skipped = note, suite.Skipped+1
			}
			suite.Cases = append(suite.Cases, c)
		}
		all.Failures, all.Errors, all.Skipped = all.Failures+suite.Failures, all.Errors+suite.Errors, all.Skipped+suite.Skipped
		all.Suites = append(all.Suites, suite)
	}
	fmt.Fprint(out, xml.Header)
	e := xml.NewEncoder(out)
	e.Indent("", "  ")
	_ = e.Encode(all)
	fmt.Fprintln(out)
}
