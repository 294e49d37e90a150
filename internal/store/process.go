package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
)

// process is where a run lives.
type process struct {
	namespace string
	pid       int
}

// pidNamespace names the set of processes that share their ids with this one. It is empty where that cannot be told.
var pidNamespace = sync.OnceValue(func() string {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, namespaceErr := os.Readlink("/proc/self/ns/pid")
	if errors.Join(bootErr, namespaceErr) != nil {
		return ""
	}
	return strings.TrimSpace(string(boot)) + " " + namespace
})

// gone reports whether p is known to have ended, so that a restart need not wait for its lease.
func (p process) gone() bool {
	if p.namespace == "" || p.namespace != pidNamespace() {
		return false
	}
	found, err := os.FindProcess(p.pid)
	if err != nil {
		return false
	}
	defer found.Release() //nolint:errcheck // it only closes a handle
	if errors.Is(found.Signal(syscall.Signal(0)), os.ErrProcessDone) {
		return true
	}
	// One that nobody has waited for yet is a zombie. Its state follows its name, which may have anything in it.
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.pid))
	return bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}
