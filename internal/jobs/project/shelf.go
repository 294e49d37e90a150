// Package project checks uploads, unpacks them, and knows the command that runs each kind.
package project

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
)

// Shelf keeps a server's unpacked copies of the versions. The store has the
// originals, so each server starts with an empty shelf and trusts nothing that a crash left.
type Shelf struct {
	queue  *queue.Queue
	folder string
	// python runs eggs, and self spider files.
	python, self string

	mu    sync.Mutex
	ready map[string]bool // by upload
}

// NewShelf takes over a folder that nothing else uses.
func NewShelf(jobs *queue.Queue, folder, python string) (*Shelf, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	s := &Shelf{queue: jobs, folder: folder, python: python, self: self, ready: map[string]bool{}}
	if err := cmp.Or(os.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err != nil {
		return nil, err
	}
	return s, os.WriteFile(s.path(scrapyScript), scrapyJob, 0o600)
}

func (s *Shelf) path(parts ...string) string {
	return filepath.Join(append([]string{s.folder}, parts...)...)
}

// Spool returns a new file for an upload to be received in. The caller removes it.
func (s *Shelf) Spool() (*os.File, error) { return os.CreateTemp(s.folder, "upload-") }

// Add checks an upload and stores it as a version. One that is broken changes nothing, and gives a [job.Refusal].
func (s *Shelf) Add(ctx context.Context, project, version string, upload *os.File) (v *job.Version, err error) {
	if err := crawl.CheckName(project); err != nil {
		return nil, job.Refusef("project is invalid: %v", err)
	}
	if version == "" || len(version) > 200 {
		return nil, job.Refusef("version is invalid: give 1 to 200 characters")
	}
	v = &job.Version{Project: project, Added: time.Now(), Pin: job.Pin{Name: job.VersionName(version), Upload: rand.Text()}}
	trial := v.Upload + ".trial"
	defer os.RemoveAll(s.path(trial))
	if v.Kind, v.Digest, err = unpack(upload, s.path(trial)); err != nil {
		return nil, err
	}
	if v.Spiders, err = s.spiders(ctx, v, s.path(trial)); err != nil {
		return nil, err
	}
	if len(v.Spiders) == 0 {
		return nil, job.Refusef("the upload has no spider")
	}
	if err := s.queue.AddVersion(v, whole(upload)); err != nil {
		return nil, err
	}
	s.Tidy()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ready[v.Upload] { // if this fails, its first job unpacks it
		s.ready[v.Upload] = os.Rename(s.path(trial), s.path(v.Upload)) == nil
	}
	return v, nil
}

func whole(file *os.File) *io.SectionReader {
	size, _ := file.Seek(0, io.SeekEnd) // if this fails, the file reads as empty and is refused
	return io.NewSectionReader(file, 0, size)
}

func unpack(upload *os.File, folder string) (kind job.Kind, digest string, err error) {
	content, hash := whole(upload), sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		return "", "", err
	}
	digest = fmt.Sprintf("%x", hash.Sum(nil))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", "", err
	}
	if info, err := buildinfo.Read(content); err == nil {
		return job.Binary, digest, cmp.Or(checkBinary(info), writeProgram(binaryPath(folder), whole(upload)))
	}
	archive, err := zip.NewReader(content, content.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return "", "",
			job.Refusef("egg is not a ZIP file, nor a Go program; send a zip of spider files, a program built on cli.Main, or a Scrapy egg")
	}
	kind = job.YAML
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return filepath.Dir(f.Name) == "EGG-INFO" }) {
		kind = job.Egg
	}
	return kind, digest, unzip(archive, folder)
}

// unpacked returns the folder of a version, which it fetches from the store the first time.
func (s *Shelf) unpacked(pin *job.Pin) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	folder := s.path(pin.Upload)
	if s.ready[pin.Upload] {
		return folder, nil
	}
	spool, err := s.Spool()
	if err != nil {
		return "", err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	if err := s.queue.ReadUpload(pin.Upload, spool); err != nil {
		return "", err
	}
	_, digest, err := unpack(spool, folder)
	if err == nil && digest != pin.Digest {
		err = fmt.Errorf("the store's copy of version %s is damaged; deploy it again", pin.Name)
	}
	s.ready[pin.Upload] = err == nil
	return folder, err
}

// Tidy removes what no version and no job needs any more. What it fails to remove goes another time.
func (s *Shelf) Tidy() {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept, err := s.queue.TidyUploads()
	for upload := range s.ready {
		if err == nil && !slices.Contains(kept, upload) {
			_ = os.RemoveAll(s.path(upload))
			delete(s.ready, upload)
		}
	}
}
