// Package conformance reads public test suites, which are kept outside the repository under their own licences.
//
// The environment variable DOGGED_TEST_DATA is the absolute path of a folder that has the suites in conformance/.
package conformance

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"
)

const variable = "DOGGED_TEST_DATA"

// Files returns, by base name, the contents of the files in conformance/ that match pattern. It skips the test if
// DOGGED_TEST_DATA is unset or empty, even in CI. It fails the test if the variable is set and no file matches.
func Files(t *testing.T, pattern string) map[string][]byte {
	t.Helper()
	root := os.Getenv(variable)
	if root == "" {
		t.Skipf("this needs public test data; set %s to the absolute path of a folder that has conformance/%s", variable, pattern)
	}
	if !filepath.IsAbs(root) { // each package's tests run in a different folder
		t.Fatalf("%s must be an absolute path, and is %q", variable, root)
	}
	suites := os.DirFS(filepath.Join(root, "conformance"))
	names, err := fs.Glob(suites, pattern)
	if err != nil {
		t.Fatal(err)
	}
	if len(names) == 0 {
		t.Fatalf("%s is %s, which has no conformance/%s; correct the variable, or unset it to skip this test",
			variable, root, pattern)
	}
	files := map[string][]byte{}
	for _, name := range names {
		if files[path.Base(name)], err = fs.ReadFile(suites, name); err != nil {
			t.Fatal(err)
		}
	}
	return files
}
