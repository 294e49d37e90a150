// Package pgtest starts throwaway PostgreSQL servers for tests and benchmarks, on loopback.
package pgtest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// findProgram returns the path of a PostgreSQL or PgBouncer program. Debian installs them outside the usual PATH.
func findProgram(program string) (string, error) {
	if filepath.IsAbs(program) {
		return exec.LookPath(program)
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + program) // the pattern is valid
	if len(found) > 0 {
		return found[len(found)-1], nil
	}
	if path, err := exec.LookPath("/usr/sbin/" + program); err == nil {
		return path, nil
	}
	return exec.LookPath(program)
}

// Server is a PostgreSQL cluster in a temporary folder.
type Server struct {
	bin      string // the folder of its programs, or empty for the installed ones
	dir      string
	port     int
	settings []string
	*daemon
}

// Start makes a cluster and starts it, with settings such as "fsync=off".
func Start(settings ...string) (*Server, error) { return startFrom("", settings) }

func startFrom(bin string, settings []string) (_ *Server, err error) {
	s := &Server{bin: bin, settings: settings}
	if s.dir, err = makeTempDir(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(s.dir)
		}
	}()
	initdb, err := command(s.dir, filepath.Join(bin, "initdb"),
		"-D", s.dir, "-U", "dogged", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	if err != nil {
		return nil, err
	}
	if output, err := initdb.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w\n%s", err, output)
	}
	if s.port, err = freePort(); err != nil {
		return nil, err
	}
	return s, s.Restart()
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// Restart starts the server after a Crash, and waits until it accepts connections.
func (s *Server) Restart() (err error) {
	args := []string{"-D", s.dir, "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", ""}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	s.daemon, err = startDaemon(s.dir, "ready to accept connections", filepath.Join(s.bin, "postgres"), args...)
	return err
}

// Crash stops the server at once, with no checkpoint, so that it has to recover from its log.
func (s *Server) Crash() { s.stop(syscall.SIGQUIT) }

// Stop ends the server and removes its files.
func (s *Server) Stop() error {
	s.Crash()
	return os.RemoveAll(s.dir)
}

// Address is the server's host and port.
func (s *Server) Address() string { return fmt.Sprint("127.0.0.1:", s.port) }

// URL returns the connection URL of the server's database.
func (s *Server) URL() string { return URLAt(s.Address()) }

// URLAt returns the connection URL of the database at address, which may be that of a pooler or a proxy.
func URLAt(address string) string {
	return "postgres://dogged@" + address + "/postgres?sslmode=disable"
}

// Pooler starts PgBouncer in front of the server, and returns PgBouncer's address. It pools by transaction and rotates
// through three server connections, so a client cannot rely on session state.
func (s *Server) Pooler() (address string, stop func() error, err error) {
	dir, err := makeTempDir()
	port, portErr := freePort()
	if err = errors.Join(err, portErr); err != nil {
		return "", nil, err
	}
	config := fmt.Sprintf("[databases]\npostgres = host=127.0.0.1 port=%d user=dogged\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\n"+
		"unix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"+
		"log_connections = 0\nlog_disconnections = 0\n", s.port, port)
	if err := os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), []byte(config), 0o644); err != nil {
		return "", nil, err
	}
	pooler, err := startDaemon(dir, "process up", "pgbouncer", "pgbouncer.ini")
	return fmt.Sprint("127.0.0.1:", port), func() error {
		pooler.stop(syscall.SIGKILL)
		return os.RemoveAll(dir)
	}, err
}
