package lease

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
)

// process is the operating system's process that holds a lease.
type process struct {
	namespace string
	pid       int
}

// PIDNamespace names the set of processes that share their ids with this one: the machine's boot, and the container.
// It is empty where that cannot be told. Stores keep it in the column realm.
var PIDNamespace = sync.OnceValue(func() string {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, namespaceErr := os.Readlink("/proc/self/ns/pid")
	if errors.Join(bootErr, namespaceErr) != nil {
		return ""
	}
	return strings.TrimSpace(string(boot)) + " " + namespace
})

// hasEnded reports whether p is known to have ended, so that a restart need not wait for its lease.
func (p process) hasEnded() bool {
	if p.namespace == "" || p.namespace != PIDNamespace() {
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
	// A process that has ended is a zombie until its parent waits for it. In stat, the state follows the name,
	// which is in brackets and may contain anything.
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.pid))
	return bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}
