// Package download streams files to a folder or a bucket. A download is written to a "part" in a hidden folder, from which
// it can resume after an interruption. The file gets its final name only when it is complete.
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

// Config configures a [Saver].
type Config struct {
	// Destination is a folder, or an s3:// prefix.
	Destination string
	Crawl       string
	// Spool is the local folder for parts when the destination is a bucket.
	Spool   string
	MaxSize int64
	S3      *s3.Client
	// Shared means that other workers of the crawl may be saving to the same folder.
	Shared bool
}

// Saver saves a crawl's downloads. It creates nothing on disk until there is a file to save. It is safe for concurrent use.
type Saver struct {
	Config
	partsFolder string
	lock        *disk.File // locks partsFolder, if Shared
	prepared    func() error
	uploads     chan struct{} // a semaphore, because each upload holds a large buffer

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

// prepare creates the folder for parts. Each worker of a fleet locks a folder of its own, because a frozen worker may wake
// up and keep writing after a peer has taken over its request.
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

// Close removes the folder for parts if it is empty.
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

// Discard removes a request's part. Errors are ignored, because a leftover part only wastes space.
func (s *Saver) Discard(r *crawl.Request) {
	_ = disk.Remove(s.partPath(r))
	_ = disk.Remove(s.partPath(r) + checkpointSuffix)
}

// DownError means that uploads to the bucket are failing. The parts are kept for a later attempt.
type DownError struct {
	Err   error
	Since time.Time
}

func (e *DownError) Error() string { return e.Err.Error() }

// UploadError returns the error of the last upload, if it failed.
func (s *Saver) UploadError() error {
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

// diskError wraps err in a [crawl.StoreError], so that the request is not blamed for it.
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
