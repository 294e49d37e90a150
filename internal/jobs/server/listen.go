package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

const unixPrefix = "unix:"

func (c *Config) listen() (listener net.Listener, url string, err error) {
	if path, ok := strings.CutPrefix(c.Listen, unixPrefix); ok {
		listener, err = listenUnix(path)
		url = c.Listen
	} else if listener, err = net.Listen("tcp", c.Listen); err == nil {
		url = "http://" + listener.Addr().String() + "/"
	}
	if err != nil {
		return nil, "", fmt.Errorf("%w; stop what has that address, or choose another with --listen", err)
	}
	if c.TLSCert == "" {
		return listener, url, nil
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, "", errors.Join(crawl.Usagef("--tls-cert and --tls-key: %w", err), listener.Close())
	}
	listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}})
	return listener, strings.Replace(url, "http:", "https:", 1), nil
}

func listenUnix(path string) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSocket != 0 {
		if conn, err := net.Dial("unix", path); err != nil { // nothing listens, so a killed server left the socket behind
			_ = os.Remove(path)
		} else {
			_ = conn.Close()
		}
	}
	listener, err := net.Listen("unix", path)
	if err == nil {
		err = os.Chmod(path, 0o660)
	}
	return listener, err
}
