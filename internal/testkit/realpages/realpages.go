// Package realpages reads pages that were not written for dogged, for differential tests and benchmarks.
package realpages

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
)

// Web yields the names and bodies of pages from many sites. They are in realpages/pages.tar.gz in the folder that
// DOGGED_TEST_DATA names, and the test is skipped if that is not set.
func Web(t testing.TB) iter.Seq2[string, []byte] {
	t.Helper()
	folder := os.Getenv("DOGGED_TEST_DATA")
	if folder == "" {
		t.Skip("this needs real pages; set DOGGED_TEST_DATA to the absolute path of a folder that has realpages/pages.tar.gz")
	}
	return func(yield func(string, []byte) bool) {
		file, err := os.Open(filepath.Join(folder, "realpages", "pages.tar.gz"))
		check(t, err)
		defer file.Close()
		unpacked, err := gzip.NewReader(file)
		check(t, err)
		for archive := tar.NewReader(unpacked); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return
			}
			check(t, err)
			body, err := io.ReadAll(archive)
			check(t, err)
			if !yield(header.Name, body) {
				return
			}
		}
	}
}

// Manuals yields the paths and bodies of the pages of Python's and PostgreSQL's manuals, as Debian installs them.
func Manuals(t testing.TB) iter.Seq2[string, []byte] {
	t.Helper()
	const postgres = "/usr/share/doc/postgresql-doc-15/html"
	_, err := os.Stat(postgres)
	need.That(t, "Debian's postgresql-doc-15", err)
	var paths []string
	for _, folder := range []string{need.PythonManual(t), postgres} {
		check(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".html") {
				paths = append(paths, path)
			}
			return err
		}))
	}
	return func(yield func(string, []byte) bool) {
		for _, path := range paths {
			body, err := os.ReadFile(path)
			check(t, err)
			if !yield(path, body) {
				return
			}
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
