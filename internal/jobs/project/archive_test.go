package project

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
)

// zipEntry is a file in a test's archive. Its content is its name.
type zipEntry struct {
	name string
	mode fs.FileMode
}

func zipOf(t *testing.T, entries ...zipEntry) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, entry := range entries {
		header := &zip.FileHeader{Name: entry.name}
		header.SetMode(entry.mode | 0o644)
		file, err := archive.CreateHeader(header)
		check(t, err)
		if !entry.mode.IsDir() {
			_, err = io.WriteString(file, entry.name)
			check(t, err)
		}
	}
	check(t, archive.Close())
	return data.Bytes()
}

// unpackBytes unpacks an upload into the folder "project" of a new folder, and lists every file in that new folder.
func unpackBytes(t *testing.T, data []byte) (kind job.Kind, files []string, _ error) {
	t.Helper()
	path, parent := filepath.Join(t.TempDir(), "upload"), t.TempDir()
	check(t, os.WriteFile(path, data, 0o600))
	upload, err := os.Open(path)
	check(t, err)
	defer upload.Close()
	kind, digest, err := unpack(upload, filepath.Join(parent, "project"))
	if err == nil && digest != fmt.Sprintf("%x", sha256.Sum256(data)) {
		t.Errorf("the digest is %q", digest)
	}
	check(t, fs.WalkDir(os.DirFS(parent), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	}))
	return kind, files, err
}

func TestArchivesAreUnpacked(t *testing.T) {
	for _, c := range []struct {
		entries []zipEntry
		kind    job.Kind
		files   []string
	}{
		{[]zipEntry{{"a.yaml", 0}, {"more/", fs.ModeDir}, {"more/b.yaml", 0}}, job.YAML, []string{"project/a.yaml", "project/more/b.yaml"}},
		{[]zipEntry{{`from\windows.yaml`, 0}}, job.YAML, []string{"project/from/windows.yaml"}},
		{[]zipEntry{{"EGG-INFO/PKG-INFO", 0}}, job.Egg, []string{"project/EGG-INFO/PKG-INFO"}},
		{[]zipEntry{{"old/EGG-INFO/PKG-INFO", 0}}, job.YAML, []string{"project/old/EGG-INFO/PKG-INFO"}},
	} {
		if kind, files, err := unpackBytes(t, zipOf(t, c.entries...)); err != nil || kind != c.kind || !slices.Equal(files, c.files) {
			t.Errorf("%v gave %s, %q, %v", c.entries, kind, files, err)
		}
	}
}

func TestBadArchivesAreRejected(t *testing.T) {
	// withSize returns an archive whose only entry has two bytes, and claims another size.
	withSize := func(size uint64) []byte {
		var data bytes.Buffer
		archive := zip.NewWriter(&data)
		file, err := archive.CreateRaw(&zip.FileHeader{Name: "a.yaml", CompressedSize64: 2, UncompressedSize64: size})
		check(t, err)
		_, err = io.WriteString(file, "ab")
		check(t, err)
		check(t, archive.Close())
		return data.Bytes()
	}
	for name, c := range map[string]struct {
		upload []byte
		want   string
	}{
		"empty":               {nil, "not a ZIP file"},
		"text":                {[]byte("name: shop"), "not a ZIP file"},
		"parent folder":       {zipOf(t, zipEntry{"../a.yaml", 0}), "outside its folder"},
		"with backslashes":    {zipOf(t, zipEntry{`a\..\..\a.yaml`, 0}), "outside its folder"},
		"absolute path":       {zipOf(t, zipEntry{filepath.Join(t.TempDir(), "a.yaml"), 0}), "outside its folder"},
		"link":                {zipOf(t, zipEntry{"a.yaml", fs.ModeSymlink}), "is a link"},
		"too large":           {withSize(maxUnpackedBytes + 1), "more than 1 GiB"},
		"larger than it says": {withSize(1), "cannot be unpacked"},
		"too many entries":    {zipOf(t, slices.Repeat([]zipEntry{{"a/", fs.ModeDir}}, maxEntries+1)...), "50000 files"},
	} {
		t.Run(name, func(t *testing.T) {
			_, files, err := unpackBytes(t, c.upload)
			wantInputError(t, err, c.want)
			if slices.Contains(files, "a.yaml") {
				t.Error("a file was written outside the project's folder")
			}
		})
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
