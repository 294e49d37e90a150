//go:build unix

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// What a release made public must still be there in every later one. So testdata/released has
// a folder of listings for each release, with one fact on each line. Those files never change.
// Each function here lists the same kind of facts about the current code.
var listings = map[string]func(user) []string{
	"api.txt":      listGoAPI,
	"commands.txt": listCommands,
	"keys.txt":     listFileKeys,
	"json.txt":     listJSONKeys,
	"routes.txt":   listRoutes,
}

func TestReleasedNamesStay(t *testing.T) {
	t.Parallel()
	for name, list := range listings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			defer func() {
				if t.Failed() { // also when list stops early, because it uses a name that has gone
					t.Log("Released names stay. Keep the old one working, and do not edit the listing; see docs/releasing.md.")
				}
			}()
			paths, _ := filepath.Glob("testdata/released/*/" + name)
			if len(paths) == 0 {
				t.Fatal("no release has this listing")
			}
			current := list(u)
			for _, path := range paths {
				released, err := os.ReadFile(path)
				u.must(err)
				for line := range strings.Lines(string(released)) {
					if fact := strings.TrimSpace(line); !slices.Contains(current, fact) {
						t.Errorf("gone or changed since %s: %s", filepath.Base(filepath.Dir(path)), fact)
					}
				}
			}
		})
	}
}

func TestRecordThisReleasesListings(t *testing.T) {
	if *release == "" {
		t.Skip("it runs with -release VERSION")
	}
	draft := newUser(t)
	for name, list := range listings {
		facts := list(newUser(t))
		slices.Sort(facts)
		draft.write(name, strings.Join(slices.Compact(facts), "\n")+"\n")
	}
	if !t.Failed() {
		draft.must(os.CopyFS("testdata/released/"+*release, os.DirFS(draft.dir))) // which replaces no file
	}
}
