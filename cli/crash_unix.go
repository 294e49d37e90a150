//go:build unix

package cli

import "syscall"

// disableCoreDumps keeps SIGABRT from writing the process's memory, which holds secrets, to the disk.
func disableCoreDumps() {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_CORE, &limit) == nil {
		limit.Cur = 0
		_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &limit) // lowering a limit is always allowed
	}
}
