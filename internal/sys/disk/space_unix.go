//go:build linux || darwin

package disk

import "syscall"

// HasRoom reports whether the disk that holds path has so many bytes free. If that cannot be found out, it reports true.
func HasRoom(path string, bytes uint64) bool {
	var stat syscall.Statfs_t
	return syscall.Statfs(path, &stat) != nil || stat.Bavail*uint64(stat.Bsize) >= bytes
}
