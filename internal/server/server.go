// Package server is the job server's face: Scrapyd's API and pages, the dashboard, and metrics.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/dogged-crawler/dogged/internal/child"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/launcher"
	"github.com/dogged-crawler/dogged/internal/oslock"
	"github.com/dogged-crawler/dogged/internal/project"
	"github.com/dogged-crawler/dogged/internal/store"
)

type server struct {
	*Config
	queue    *store.Jobs
	shelf    *project.Shelf
	launcher *launcher.Launcher
	glances  singleflight.Group
}

// Serve runs a server until ctx ends, and then until its jobs have stopped. It calls ready with its URL.
func Serve(ctx context.Context, c *Config, ready func(url string)) (err error) {
	if err := c.check(); err != nil {
		return &crawl.UsageError{Err: err}
	}
	giveUp := make(chan struct{})
	defer context.AfterFunc(ctx, func() { time.AfterFunc(5*time.Second, func() { close(giveUp) }) })()
	s := &server{Config: c}
	if s.queue, err = c.Store.OwnJobs(store.Options{Lease: c.Lease, GiveUp: giveUp, Log: c.Log}); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, s.queue.Close()) }()
	listener, url, err := c.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	scratch, release, err := c.scratch()
	if err != nil {
		return err
	}
	defer release()
	if err := s.prepare(scratch); err != nil {
		return err
	}
	web := &http.Server{
		Handler: s.guard(s.routes()), ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(c.Log.Handler(), slog.LevelDebug),
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	served := make(chan error, 1)
	go func() {
		served <- web.Serve(listener)
		stop()
	}()
	ready(url)
	err = s.launcher.Run(ctx)
	finishing, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if web.Shutdown(finishing) != nil {
		_ = web.Close() // a client that is slow to read loses nothing that it cannot ask for again
	}
	if serveErr := <-served; !errors.Is(serveErr, http.ErrServerClosed) {
		err = cmp.Or(err, serveErr)
	}
	return err
}

func (s *server) prepare(scratch string) (err error) {
	for _, folder := range []*string{&s.Files.Logs, &s.Files.Items} {
		if *folder != "" && err == nil {
			*folder, err = filepath.Abs(*folder)
			err = cmp.Or(err, os.MkdirAll(*folder, 0o777))
		}
	}
	if err == nil && s.Password != "" {
		err = child.Conceal()
	}
	if err != nil {
		return err
	}
	if s.shelf, err = project.NewShelf(s.queue, filepath.Join(scratch, "projects"), s.Python); err != nil {
		return err
	}
	if s.shelf.Tidy(); s.Slots > 0 {
		if err := s.shelf.CheckPython(); err != nil {
			return err
		}
	}
	s.launcher, err = launcher.New(launcher.Config{
		Store: s.Store, Queue: s.queue, Shelf: s.shelf, Files: s.Files, Log: s.Log, Scratch: scratch,
		Node: s.Node, Slots: s.Slots, Shares: s.Shares, Keep: s.Keep,
	})
	return err
}

func (c *Config) check() error {
	const mostSlots = 10_000
	switch {
	case (c.Username == "") != (c.Password == "") || strings.Contains(c.Username, ":"):
		return errors.New("credentials need both a user name, without a colon, and a password; set DOGGED_USERNAME and DOGGED_PASSWORD")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("TLS needs both --tls-cert and --tls-key")
	case c.Slots < 0 || c.Slots > mostSlots:
		return fmt.Errorf("slots can be from 0 to %d", mostSlots)
	case c.Lease != 0 && c.Lease < time.Second:
		return errors.New("a lease is at least 1s")
	case strings.HasPrefix(c.Listen, unixPrefix):
		return nil
	}
	address, err := net.ResolveTCPAddr("tcp", c.Listen)
	switch {
	case err != nil:
		return fmt.Errorf("cannot listen on %q: %w; write it as 127.0.0.1:%s", c.Listen, err, DefaultPort)
	case !address.IP.IsLoopback() && c.Password == "":
		return fmt.Errorf("whoever can reach %s could upload and run any code here; set DOGGED_USERNAME and DOGGED_PASSWORD, or listen on 127.0.0.1", c.Listen)
	}
	c.Listen = address.String() // what was checked is what is bound
	return nil
}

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
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), strings.Replace(url, "http:", "https:", 1), nil
}

func listenUnix(path string) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSocket != 0 {
		if conn, err := net.Dial("unix", path); err != nil { // a server that was killed has left it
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

// scratch returns an empty folder that no other server on this machine has.
func (c *Config) scratch() (folder string, release func(), _ error) {
	home, err := filepath.Abs(c.Store.ServerFolder())
	if err = cmp.Or(err, os.MkdirAll(home, 0o700)); err != nil {
		return "", nil, err
	}
	for n := 1; ; n++ {
		folder = filepath.Join(home, fmt.Sprint("work-", n))
		lock, err := os.OpenFile(folder+".lock", os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return "", nil, err
		}
		if err = oslock.Lock(lock); errors.Is(err, oslock.ErrHeld) {
			_ = lock.Close()
			continue
		}
		if err == nil {
			err = cmp.Or(os.RemoveAll(folder), os.Mkdir(folder, 0o700))
		}
		return folder, func() { _, _ = os.RemoveAll(folder), lock.Close() }, err
	}
}
