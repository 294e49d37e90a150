//go:build !linux

package child

// HideFromChildren does nothing on this system.
func HideFromChildren() error { return nil }
