package report

import (
	"bufio"
	"cmp"
	"net/url"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

type object = map[string]any

// In a SARIF message, square brackets make a link unless they are escaped.
var sarifText = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

// writeSARIF writes a log in SARIF 2.1.0, with a rule for each status that is a problem.
func writeSARIF(out *bufio.Writer, r *linkcheck.Report) {
	rule := func(status linkcheck.Status, text string) object {
		return object{"id": status + "-link", "shortDescription": object{"text": text}}
	}
	driver := object{"name": "dogged", "informationUri": "https://github.com/dogged-crawler/dogged", "rules": []object{
		rule(linkcheck.Broken, "A link does not work"), rule(linkcheck.Unknown, "A link could not be checked"),
		rule(linkcheck.Redirected, "A link works at another URL"),
	}}
	results := []object{}
	for _, result := range resultsToList(r, false) {
		path := &url.URL{Path: repositoryPath(result.Source)}
		results = append(results, object{
			"ruleId":  result.Status + "-link",
			"level":   [...]string{failure: "error", warning: "warning", notice: "note"}[severityOf(r, result.Verdict)],
			"message": object{"text": sarifText.Replace(message(result))},
			"locations": []object{{"physicalLocation": object{
				"artifactLocation": object{"uri": cmp.Or(path.String(), result.Source)},
				"region":           object{"startLine": max(result.Line, 1)},
			}}},
		})
	}
	_ = rawjson.NewEncoder(out).Encode(object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{"tool": object{"driver": driver}, "results": results}},
	})
}
