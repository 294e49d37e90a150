package pgurl

import (
	"cmp"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// setUserTimeout limits how long sent data may stay unacknowledged before the system closes the connection.
func setUserTimeout(dialer *net.Dialer, milliseconds int) {
	dialer.Control = func(network, _ string, conn syscall.RawConn) (err error) {
		if network == "unix" {
			return nil
		}
		controlErr := conn.Control(func(fd uintptr) {
			err = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, milliseconds)
		})
		return cmp.Or(controlErr, err)
	}
}
