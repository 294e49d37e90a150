//go:build !linux

package pgurl

import "net"

// setUserTimeout does nothing, as in libpq, on a system that has no TCP_USER_TIMEOUT.
func setUserTimeout(*net.Dialer, int) {}
