//go:build !linux && !darwin

package disk

// HasRoom reports whether the disk that holds a path has so many bytes free. On this system that is not found out, so it
// reports true.
func HasRoom(string, uint64) bool { return true }
