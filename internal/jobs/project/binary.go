package project

import (
	"debug/buildinfo"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
)

const module = "github.com/dogged-crawler/dogged"

// checkBinary rejects a program that is not built on dogged, or is built for another system, before that program is ever run.
func checkBinary(info *buildinfo.BuildInfo) error {
	if info.Main.Path != module && !slices.ContainsFunc(info.Deps, func(m *debug.Module) bool { return m.Path == module }) {
		return job.InputErrorf("this Go program is not built on dogged's cli.Main")
	}
	for _, setting := range info.Settings {
		if setting.Key == "GOOS" && setting.Value != runtime.GOOS || setting.Key == "GOARCH" && setting.Value != runtime.GOARCH {
			return job.InputErrorf("this program is built for %s; build it with GOOS=%s GOARCH=%s",
				setting.Value, runtime.GOOS, runtime.GOARCH)
		}
	}
	return nil
}

// writeProgram writes an executable file. It blocks forks meanwhile, because a child that inherited
// the open file would make running the program fail with "text file busy".
func writeProgram(path string, content io.Reader) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// binaryPath returns the path of a Go project's executable in its folder.
func binaryPath(folder string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(folder, "project.exe")
	}
	return filepath.Join(folder, "project")
}
