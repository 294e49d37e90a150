package child

import "golang.org/x/sys/unix"

// HideFromChildren keeps children, which run as the same user, from reading this process's environment and memory in /proc.
func HideFromChildren() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
