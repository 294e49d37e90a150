//go:build unix

package main

import (
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

// These tests run the real binaries, which TestMain builds into the folder bin. Root is the repository's root folder.
var bin, root string

// dependOnSources makes go test forget its cached result when a source file changes. It cannot know what TestMain builds, but
// it does note each folder that a running test reads.
var dependOnSources = sync.OnceValue(func() error {
	return filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
})

func TestMain(m *testing.M) {
	var err error
	if root, err = filepath.Abs("../.."); err != nil {
		log.Fatal(err)
	}
	if bin, err = os.MkdirTemp("", "dogged-bin-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(bin)
	build := exec.Command("go", "build", "-o", bin, ".", "./testdata/killer", "./testdata/catalogue", "./testdata/blocker",
		"./testdata/soaker", root+"/examples/...")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		log.Panic(err)
	}
	defer stopSeaweed()
	defer pgtest.Done()
	m.Run()
}
