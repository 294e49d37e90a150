//go:build unix

package openfiles

import "syscall"

func limit() int {
	const plenty = 1 << 20
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return plenty
	}
	return int(min(files.Cur, plenty))
}
