package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// linkResult is a line of dogged's report.
type linkResult struct{ Source, URL, Status, Info string }

// runChecker runs a link checker and returns its report. Checkers exit with an error when they find a broken link, so the
// exit status is ignored if there is a report.
func (w *workspace) runChecker(program string, args ...string) (report []byte, took time.Duration, err error) {
	command := w.command(program, args...)
	start := time.Now()
	if report, err = command.Output(); len(report) > 0 {
		err = nil
	}
	return report, time.Since(start), err
}

func readLinkResults(report []byte) (all []linkResult, err error) {
	for decoder := json.NewDecoder(bytes.NewReader(report)); decoder.More() && err == nil; {
		all = append(all, linkResult{})
		err = decoder.Decode(&all[len(all)-1])
	}
	return all, err
}

// links checks two of Debian's manuals offline, alternating between dogged and lychee, and lists where the two disagree.
func links(w *workspace) error {
	lychee, err := exec.LookPath("lychee")
	if err != nil {
		return err
	}
	for _, folder := range []string{pythonManual, "/usr/share/doc/postgresql-doc-15/html"} {
		commands := [][]string{
			{"dogged", "check", folder, "--offline", "--root-dir", folder, "--format", "json"},
			{lychee, folder, "--offline", "--root-dir", folder, "--format", "json", "--include-fragments", "--no-progress"},
		}
		var reports [2][]byte
		var measurements [2][]measurement
		for range *rounds {
			for i, command := range commands {
				report, took, err := w.runChecker(command[0], command[1:]...)
				if err != nil {
					return err
				}
				reports[i] = report
				measurements[i] = append(measurements[i], measurement{wall: took})
			}
		}
		seconds := func(c measurement) float64 { return c.wall.Seconds() }
		ours, theirs := median(measurements[0], seconds), median(measurements[1], seconds)
		fmt.Printf("%s: dogged %.2f s, lychee %.2f s: %.1f times as fast\n", folder, ours, theirs, theirs/ours)
		if err := compareBroken(reports[0], reports[1]); err != nil {
			return err
		}
	}
	return nil
}

// compareBroken prints the broken links that only one checker found. It compares pairs of source and target and not
// occurrences, because lychee reports a target only once for each file.
func compareBroken(ours, theirs []byte) error {
	results, err := readLinkResults(ours)
	if err != nil {
		return err
	}
	var lychee struct {
		Errors map[string][]struct{ URL string } `json:"error_map"`
	}
	if err := json.Unmarshal(theirs, &lychee); err != nil {
		return err
	}
	foundBy, occurrences := map[string]string{}, 0
	for _, r := range results {
		if target := r.URL; r.Status == "broken" {
			if !strings.Contains(target, "://") {
				target = "file://" + filepath.Join(filepath.Dir(r.Source), target)
			}
			foundBy[r.Source+" to "+target], occurrences = "dogged", occurrences+1
		}
	}
	for source, brokenLinks := range lychee.Errors {
		for _, broken := range brokenLinks {
			if link := source + " to " + broken.URL; !strings.HasSuffix(foundBy[link], "lychee") {
				foundBy[link] += "lychee"
			}
		}
	}
	both := 0
	for _, link := range slices.Sorted(maps.Keys(foundBy)) {
		if foundBy[link] == "doggedlychee" {
			both++
		} else {
			fmt.Printf("  only %s: %s\n", foundBy[link], link)
		}
	}
	fmt.Printf("  both find %d broken; dogged has them in %d of %d places\n", both, occurrences, len(results))
	return nil
}
