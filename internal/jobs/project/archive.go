package project

import (
	"archive/zip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
)

// The limits on what an archive may unpack to.
const (
	maxEntries       = 50_000
	maxUnpackedBytes = 1 << 30
)

// unzip unpacks an archive into a folder. It rejects an archive that is too large, or that has a link,
// a special file, or a path that leads out of the folder.
func unzip(archive *zip.Reader, folder string) error {
	var size uint64
	for _, entry := range archive.File {
		size += min(entry.UncompressedSize64, maxUnpackedBytes+1)
		if size > maxUnpackedBytes || len(archive.File) > maxEntries {
			return job.InputErrorf("the archive unpacks to more than 1 GiB or %d files", maxEntries)
		}
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, entry := range archive.File {
		name := filepath.FromSlash(strings.ReplaceAll(entry.Name, `\`, "/")) // some Windows tools write backslashes
		switch {
		case !filepath.IsLocal(name) || entry.Mode()&os.ModeType&^os.ModeDir != 0:
			return job.InputErrorf("the archive has %q, which is a link or lies outside its folder", entry.Name)
		case entry.Mode().IsDir() || strings.HasSuffix(name, string(filepath.Separator)):
		default:
			if err := extract(entry, root, name); err != nil {
				return job.InputErrorf("%q cannot be unpacked: %v", entry.Name, err)
			}
		}
	}
	return nil
}

// extract writes one entry. It needs no limit of its own, because package zip fails an entry that is longer than its stated size.
func extract(entry *zip.File, root *os.Root, name string) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600|entry.Mode()&0o100)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
