// Package need lets a test do without a program that the machine lacks.
package need

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// That skips a test if err says that something is missing, but never in CI. It
// notes what it was for scripts/test, since go test is silent about skips.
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

// Program returns the path of a program, and otherwise does as [That] does.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	That(t, name, err)
	return path
}

// Python returns the path of a Python that can import a module.
func Python(t testing.TB, module string) string {
	t.Helper()
	path := Program(t, "python3")
	That(t, "Python's "+module, exec.Command(path, "-c", "import "+module).Run())
	return path
}

// PythonManual returns the folder of a real site, of some 500 pages.
func PythonManual(t testing.TB) string {
	t.Helper()
	const folder = "/usr/share/doc/python3.11/html"
	_, err := os.Stat(folder + "/index.html")
	That(t, "Debian's python3.11-doc", err)
	return folder
}
