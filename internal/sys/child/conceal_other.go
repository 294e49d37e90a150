//go:build !linux

package child

// Conceal does nothing on this system.
func Conceal() error { return nil }
