//go:build !linux && !darwin

package disk

// HasRoom always reports true, since free space is not measured on this system.
func HasRoom(string, uint64) bool { return true }
