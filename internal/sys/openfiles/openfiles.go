// Package openfiles tells how many more files and sockets the process may open.
package openfiles

import (
	"errors"
	"net"
	"os"
	"strings"
	"syscall"
)

// Available returns how many more descriptors the limit on open files (ulimit -n) allows.
func Available() int {
	open, _ := os.ReadDir("/dev/fd") // where this fails, the caller's reserve has to cover them
	return limit() - len(open)
}

// Exhausted reports whether err came from a lack of descriptors, in the process or in the whole system.
func Exhausted(err error) bool {
	dnsErr, ok := errors.AsType[*net.DNSError](err)
	if !ok {
		return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
	}
	// Go's resolver keeps only the text of the system's error. The C library's may just say that there is no such host, so
	// the only sign is that no file can be opened now.
	if strings.HasSuffix(dnsErr.Err, syscall.EMFILE.Error()) || strings.HasSuffix(dnsErr.Err, syscall.ENFILE.Error()) {
		return true
	}
	probe, err := os.Open(os.DevNull)
	if err == nil {
		_ = probe.Close()
	}
	return Exhausted(err)
}
