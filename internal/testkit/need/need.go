// Package need skips tests that need a program that is not installed.
package need

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// That skips the test if err is not nil. What names the program or data that is missing. In CI it fails the test instead.
// Because go test is silent about skips, it also appends the name to the file $DOGGED_SKIPPED, which scripts/test summarises.
func That(t testing.TB, what string, err error) {
	t.Helper()
	if err == nil {
		return
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing: %v", what, err)
	}
	if notes, err := os.OpenFile(os.Getenv("DOGGED_SKIPPED"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		fmt.Fprintln(notes, what)
		_ = notes.Close()
	}
	t.Skipf("%s is missing; .ci/run shows how to install it", what)
}

// Program returns the path of a program. If the program is missing, it skips or fails the test as [That] does.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	That(t, name, err)
	return path
}

// Python returns the path of python3, provided that it can import module. Otherwise it skips or fails as [That] does.
func Python(t testing.TB, module string) string {
	t.Helper()
	path := Program(t, "python3")
	That(t, "Python's "+module, exec.Command(path, "-c", "import "+module).Run())
	return path
}

// PythonManual returns the folder of Python's HTML manual, which serves as a real site of about 500 pages.
func PythonManual(t testing.TB) string {
	t.Helper()
	const folder = "/usr/share/doc/python3.11/html"
	_, err := os.Stat(folder + "/index.html")
	That(t, "Debian's python3.11-doc", err)
	return folder
}
