package cli

import (
	"os"
	"runtime/debug"
)

// abortOnCrash makes a panic on any goroutine, or a fatal error of the runtime, end the process with SIGABRT. Go would exit
// with 2, which is the code for a wrong call, and so tells a supervisor that running again is no use.
func abortOnCrash() {
	debug.SetTraceback("crash")
	if os.Getenv("GOTRACEBACK") != "crash" {
		disableCoreDumps()
	}
}
