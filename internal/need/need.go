// Package need lets a test do without a program that the machine lacks.
package need

import (
	"fmt"
	"os"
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
