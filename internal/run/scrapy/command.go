package scrapy

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/child"
	"github.com/dogged-crawler/dogged/python"
)

// launch imports the add-on from the folder in its first argument. It removes the folder at once, so that a kill leaves
// nothing behind.
const launch = `import shutil, sys
folder = sys.path[0] = sys.argv.pop(1)
try:
    from dogged_scrapy.launch import main
except ImportError as error:
    print(f"dogged: {sys.executable} cannot import Scrapy ({error}); name a Python that can with --python", file=sys.stderr)
    sys.exit(2)
finally:
    shutil.rmtree(folder)
del sys.path[0]
main()`

// Command returns the command that runs Scrapy's own command line with the add-on. If interpreter is empty, that is the
// Python of the scrapy on PATH.
func Command(interpreter string, args []string) (*child.Command, error) {
	path, err := findPython(interpreter)
	if err != nil {
		return nil, crawl.Usagef("%w; name a Python that has Scrapy with --python", err)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "dogged-scrapy-")
	if err != nil {
		return nil, err
	}
	return &child.Command{
		Path: path, Args: append([]string{"-c", launch, folder}, args...), Env: []string{"DOGGED_LAUNCH_BINARY=" + self},
	}, os.CopyFS(folder, python.AddOn)
}

func findPython(given string) (string, error) {
	if given != "" {
		return exec.LookPath(given)
	}
	if script, err := exec.LookPath("scrapy"); err == nil {
		script, _ = filepath.EvalSymlinks(script) // as pipx links it; on an error, the lookup below fails
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(script), "python3")); err == nil {
			return path, nil
		}
	}
	return exec.LookPath("python3")
}
