// Package download streams files to a folder or a bucket. A file grows as a
// part under a hidden name, from which a cut download goes on, and gets its own
// name only when it is whole.
package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
	"github.com/dogged-crawler/dogged/internal/sys/oslock"
	"github.com/dogged-crawler/dogged/internal/sys/s3"
)

// Config sets a saver up.
type Config struct {
	// Destination is a folder, or an s3:// prefix.
	Destination string
	Crawl       string
	// Spool holds the parts that are bound for a bucket.
	Spool   string
	MaxSize int64
	S3      *s3.Client
	// Shared says that other workers of the crawl may be saving to the same folder.
	Shared bool
}

// Saver is safe for concurrent use. It touches nothing until there is a file to save.
type Saver struct {
	Config
	partsFolder string
	lock        *disk.File // of parts, if Shared
	prepared    func() error
	uploads     chan struct{} // each holds a buffer, so only a few run at once

	mu   sync.Mutex
	down *DownError
}

// New returns a saver.
func New(config Config) *Saver {
	s := &Saver{Config: config, partsFolder: config.Spool, uploads: make(chan struct{}, 4)}
	if !s.toBucket() { // a rename works only within one file system
		s.partsFolder = filepath.Join(config.Destination, ".parts-"+config.Crawl)
	}
	s.prepared = sync.OnceValue(s.prepare)
	return s
}

// prepare gives each worker a folder of parts to itself, since one that was frozen may wake and write on.
func (s *Saver) prepare() error {
	for n, first := 2, s.partsFolder; ; n++ {
		err := disk.MakeFolder(s.partsFolder, 0o777)
		if err != nil || !s.Shared {
			return err
		}
		s.lock, err = disk.OpenLocked(filepath.Join(s.partsFolder, lockName), os.O_CREATE)
		if !errors.Is(err, oslock.ErrHeld) && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		s.partsFolder = fmt.Sprint(first, "~", n)
	}
}

const lockName = "lock"

func (s *Saver) toBucket() bool { return strings.HasPrefix(s.Destination, s3.Scheme) }

// Close removes the folder of parts, if none is left in it.
func (s *Saver) Close() {
	if s.lock != nil {
		_ = disk.Remove(filepath.Join(s.partsFolder, lockName))
		_ = s.lock.Close()
	}
	if s.lock != nil || !s.Shared {
		_ = disk.Remove(s.partsFolder)
	}
}

func (s *Saver) partPath(r *crawl.Request) string {
	return filepath.Join(s.partsFolder, fmt.Sprint(r.Key, "-", r.ID))
}

// Discard removes a request's part. One that stays only takes up room.
func (s *Saver) Discard(r *crawl.Request) {
	_ = disk.Remove(s.partPath(r))
	_ = disk.Remove(s.partPath(r) + checkpointSuffix)
}

// DownError is a bucket that does not take files. Their parts are kept.
type DownError struct {
	Err   error
	Since time.Time
}

func (e *DownError) Error() string { return e.Err.Error() }

// Down returns the error of the last upload, if it failed.
func (s *Saver) Down() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down == nil {
		return nil
	}
	return s.down
}

func (s *Saver) upload(ctx context.Context, body io.ReaderAt, file *crawl.File) error {
	s.uploads <- struct{}{}
	location := strings.TrimSuffix(s.Destination, "/") + "/" + file.Path
	err := s.S3.Put(ctx, location, io.NewSectionReader(body, 0, file.Size), file.Size, file.ContentType, file.SHA256)
	<-s.uploads

	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.down = nil
		return nil
	}
	since := time.Now()
	if s.down != nil {
		since = s.down.Since
	}
	s.down = &DownError{fmt.Errorf("files to %s: %w", s.Destination, err), since}
	return s.down
}

// diskError marks err as no fault of the request.
func (s *Saver) diskError(err error) error {
	if err == nil {
		return nil
	}
	hint := disk.Remedy
	if errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		hint = "name a folder that can be written with --files"
	}
	return &crawl.StoreError{
		Err: fmt.Errorf("save a download in %s: %w; %s, then run the same command again", s.partsFolder, err, hint),
	}
}
