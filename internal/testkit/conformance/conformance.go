// Package conformance finds, for tests, the public test data that is kept
// outside the repository under its own licences.
package conformance

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Files returns the contents of the data files that match pattern, by base
// name. It skips the test if there are none.
func Files(t *testing.T, pattern string) map[string][]byte {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	paths, _ := filepath.Glob(filepath.Join(filepath.Dir(here), "../../../../shared/conformance", pattern))
	if len(paths) == 0 {
		t.Skipf("the public test data %s is not in ../shared/conformance", pattern)
	}
	files := map[string][]byte{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = data
	}
	return files
}
