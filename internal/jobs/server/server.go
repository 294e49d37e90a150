// Package server puts a job server together, and has its API, its metrics and its webhook.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/pacer"
	"github.com/dogged-crawler/dogged/internal/jobs/launcher"
	"github.com/dogged-crawler/dogged/internal/jobs/project"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/sys/background"
	"github.com/dogged-crawler/dogged/internal/sys/child"
	"github.com/dogged-crawler/dogged/internal/sys/oslock"
)

type server struct {
	*Config
	queue         *queue.Queue
	projects      *project.Cache
	launcher      *launcher.Launcher
	pacer         *pacer.Server // nil if the jobs keep their own pace
	overviewReads singleflight.Group
}

// Serve runs a server until ctx ends, and returns once its jobs have stopped. When it is listening, it calls ready with its URL.
func Serve(ctx context.Context, c *Config, ready func(url string)) (err error) {
	if err := c.check(); err != nil {
		return &crawl.UsageError{Err: err}
	}
	giveUp, stopWaiting := store.AfterGrace(ctx)
	defer stopWaiting()
	s := &server{Config: c}
	s.queue, err = queue.OpenForServer(c.Store, queue.ServerOptions{
		Options: store.Options{Lease: c.Lease, GiveUp: giveUp, Log: c.Log}, Check: project.CheckSettings, Alerts: c.Webhook != "",
	})
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, s.queue.Close()) }()
	listener, url, err := c.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	scratch, release, err := c.lockScratch()
	if err != nil {
		return err
	}
	defer release()
	if !c.SeparatePace {
		if s.pacer, err = pacer.Listen(); err != nil {
			return err
		}
		defer s.pacer.Close()
	}
	if err := s.prepare(ctx, scratch); err != nil {
		return err
	}
	if c.Webhook != "" {
		defer background.Go(newWebhook(c, s.queue).run)()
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
	shutdownCtx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if web.Shutdown(shutdownCtx) != nil {
		_ = web.Close() // this cuts off slow clients, which can ask again
	}
	if serveErr := <-served; !errors.Is(serveErr, http.ErrServerClosed) {
		err = cmp.Or(err, serveErr)
	}
	return err
}

func (s *server) prepare(ctx context.Context, scratch string) (err error) {
	for _, folder := range []*string{&s.Files.Logs, &s.Files.Items} {
		if *folder != "" && err == nil {
			*folder, err = filepath.Abs(*folder)
			err = cmp.Or(err, os.MkdirAll(*folder, 0o777))
		}
	}
	if err == nil && s.Password+s.Webhook != "" {
		err = child.HideFromChildren()
	}
	if err != nil {
		return err
	}
	scrapy := project.Scrapy{Python: s.Python, Resume: s.ResumeEggs}
	if s.projects, err = project.NewCache(s.queue.Projects, filepath.Join(scratch, "projects"), scrapy); err != nil {
		return err
	}
	s.projects.Prune()
	if s.Slots > 0 {
		if err := s.projects.CheckPython(); err != nil {
			return err
		}
	}
	for name, source := range s.ConfigProjects {
		if err := s.projects.AddFromConfig(ctx, name, source.Settings, source.Folder); err != nil {
			s.Log.Warn("a project in [settings] cannot be run", "project", name, "error", err)
		}
	}
	var pacerAddress string
	if s.pacer != nil {
		pacerAddress = s.pacer.Address()
	}
	s.launcher, err = launcher.New(launcher.Config{
		Store: s.Store, Queue: s.queue, Projects: s.projects, Files: s.Files, Log: s.Log, Scratch: scratch,
		Node: s.Node, Slots: s.Slots, Shares: s.Shares, Keep: s.Keep, Pacer: pacerAddress,
	})
	return err
}

// lockScratch returns an empty folder, locked so that no other server on this machine uses it until release is called.
func (c *Config) lockScratch() (folder string, release func(), _ error) {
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
