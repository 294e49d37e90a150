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

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/python"
)

// Cache keeps a server's unpacked copies of project versions. The store has the originals, so each
// server starts with an empty cache, and never uses files that a crash left behind.
type Cache struct {
	stored queue.Projects
	folder string
	scrapy Scrapy
	// executable is this program, which runs spider files.
	executable string

	mu       sync.Mutex
	unpacked map[string]bool // by the name of the upload
}

// NewCache returns a cache in a folder that nothing else may use. It deletes whatever the folder holds.
func NewCache(stored queue.Projects, folder string, scrapy Scrapy) (*Cache, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &Cache{stored: stored, folder: folder, scrapy: scrapy, executable: self, unpacked: map[string]bool{}}
	if err := cmp.Or(os.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err != nil {
		return nil, err
	}
	return c, errors.Join(os.WriteFile(c.path(scrapyScript), scrapyJob, 0o600), os.CopyFS(c.path(addOnFolder), python.AddOn))
}

func (c *Cache) path(parts ...string) string {
	return filepath.Join(append([]string{c.folder}, parts...)...)
}

// NewUploadFile returns a temporary file to receive an upload in. The caller removes it.
func (c *Cache) NewUploadFile() (*os.File, error) { return os.CreateTemp(c.folder, "upload-") }

// Add checks an upload and stores it as a version. A broken upload changes nothing, and gives a [job.InputError].
func (c *Cache) Add(ctx context.Context, project, version string, upload *os.File) (*job.Version, error) {
	if version == "" || len(version) > 200 {
		return nil, job.FieldErrorf(job.VersionField, "version is invalid: give 1 to 200 characters")
	}
	return c.add(ctx, project, job.VersionName(version), upload)
}

// AddFromConfig stores a Scrapy project that is not uploaded, but is run from a folder of the server's.
func (c *Cache) AddFromConfig(ctx context.Context, project, settingsModule, folder string) error {
	upload, err := c.NewUploadFile()
	if err != nil {
		return err
	}
	defer os.Remove(upload.Name())
	defer upload.Close()
	archive := zip.NewWriter(upload)
	if err := cmp.Or(addEntryPoints(archive, settingsModule), addText(archive, codeFolder, folder), archive.Close()); err != nil {
		return err
	}
	_, err = c.add(ctx, project, job.FromConfig, upload)
	return err
}

func (c *Cache) add(ctx context.Context, project, version string, upload *os.File) (v *job.Version, err error) {
	if err := job.CheckProject(project); err != nil {
		return nil, err
	}
	v = &job.Version{Project: project, Added: time.Now(), Pin: job.Pin{Name: version, Upload: rand.Text()}}
	staging := v.Upload + ".trial"
	defer os.RemoveAll(c.path(staging))
	if v.Kind, v.Digest, err = unpack(upload, c.path(staging)); err != nil {
		return nil, err
	}
	if v.Spiders, err = c.listSpiders(ctx, v, c.path(staging)); err != nil {
		return nil, err
	}
	if len(v.Spiders) == 0 {
		return nil, job.InputErrorf("the upload has no spider; for a Scrapy project, deploy the folder that has its scrapy.cfg, or an egg")
	}
	if err := c.stored.AddVersion(v, wholeFile(upload)); err != nil {
		return nil, err
	}
	c.Prune()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.unpacked[v.Upload] { // if the rename fails, the version's first job unpacks it again
		c.unpacked[v.Upload] = os.Rename(c.path(staging), c.path(v.Upload)) == nil
	}
	return v, nil
}

// NotLatestWarning returns a warning if another version than v is the latest, and so runs by default. Otherwise it is empty.
func (c *Cache) NotLatestWarning(v *job.Version) string {
	latest, err := c.stored.Version(v.Project, "")
	if err != nil || latest.Name == v.Name {
		return ""
	}
	return fmt.Sprintf("version %s is not the latest of %s, so jobs still run %s; delete %[3]s, or deploy under a later name",
		v.Name, v.Project, latest.Name)
}

func wholeFile(file *os.File) *io.SectionReader {
	size, _ := file.Seek(0, io.SeekEnd) // if this fails, the file reads as empty and is rejected
	return io.NewSectionReader(file, 0, size)
}

// unpack finds out which kind of project an upload is, and writes its files into a folder.
func unpack(upload *os.File, folder string) (kind job.Kind, digest string, err error) {
	content, hash := wholeFile(upload), sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		return "", "", err
	}
	digest = fmt.Sprintf("%x", hash.Sum(nil))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", "", err
	}
	if info, err := buildinfo.Read(content); err == nil {
		return job.Binary, digest, cmp.Or(checkBinary(info), writeProgram(binaryPath(folder), wholeFile(upload)))
	}
	archive, err := zip.NewReader(content, content.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return "", "", job.InputErrorf("egg is not a ZIP file, nor a Go program; send a zip of spider files, a program built on cli.Main, or a Scrapy egg")
	}
	kind = job.YAML
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return filepath.Dir(f.Name) == "EGG-INFO" }) {
		kind = job.Egg
	}
	return kind, digest, unzip(archive, folder)
}

// folderOf returns the folder with a version's files. The first time, it fetches them from the store.
func (c *Cache) folderOf(pin *job.Pin) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	folder := c.path(pin.Upload)
	if c.unpacked[pin.Upload] {
		return folder, nil
	}
	upload, err := c.NewUploadFile()
	if err != nil {
		return "", err
	}
	defer os.Remove(upload.Name())
	defer upload.Close()
	if err := c.stored.ReadUpload(pin.Upload, upload); err != nil {
		return "", err
	}
	_, digest, err := unpack(upload, folder)
	if err == nil && digest != pin.Digest {
		err = fmt.Errorf("the store's copy of version %s is damaged; deploy it again", pin.Name)
	}
	c.unpacked[pin.Upload] = err == nil
	return folder, err
}

// Prune deletes the uploads that no version and no job needs any more, from the store and from the
// cache. It ignores errors, because a later call or the server's next start deletes what is left.
func (c *Cache) Prune() {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept, err := c.stored.PruneUploads()
	for upload := range c.unpacked {
		if err == nil && !slices.Contains(kept, upload) {
			_ = os.RemoveAll(c.path(upload))
			delete(c.unpacked, upload)
		}
	}
}
