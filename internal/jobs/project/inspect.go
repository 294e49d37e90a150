package project

import (
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/spiderfile"
	"github.com/dogged-crawler/dogged/internal/sys/child"
)

// ListCommand is the hidden command that makes a Go project write its spiders to the report file, as JSON.
const ListCommand = "list-spiders"

// Describe returns what the queue needs to know of a spider.
func Describe(s *spider.Spider) job.Spider {
	return job.Spider{Args: slices.Sorted(maps.Keys(s.Args)), Required: s.Required}
}

func (c *Cache) listSpiders(ctx context.Context, v *job.Version, folder string) (map[string]job.Spider, error) {
	switch v.Kind {
	case job.YAML:
		return loadSpiderFiles(folder)
	case job.Binary:
		return runListCommand(ctx, &child.Command{Path: binaryPath(folder), Args: []string{ListCommand}}, folder)
	}
	command, err := c.scrapyCommand(folder, v.Project, "", "list")
	if err != nil {
		return nil, err
	}
	return runListCommand(ctx, command, folder)
}

func loadSpiderFiles(folder string) (map[string]job.Spider, error) {
	spiders := map[string]job.Spider{}
	for _, pattern := range []string{"scrapy.cfg", "*/scrapy.cfg"} {
		if found, _ := fs.Glob(os.DirFS(folder), pattern); found != nil {
			return nil, job.InputErrorf("this is a zip of a Scrapy project; run dogged deploy . in its folder, or send an egg")
		}
	}
	return spiders, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := strings.Contains("/"+name, "/.") || strings.HasPrefix(name, "__MACOSX/")
		if err != nil || entry.IsDir() || hidden || !spiderfile.IsFile(name) {
			return err
		}
		s, err := spiderfile.Load(filepath.Join(folder, name))
		if err != nil {
			return job.InputErrorf("%s", strings.ReplaceAll(err.Error(), folder+string(filepath.Separator), ""))
		}
		if other, ok := spiders[s.Name]; ok {
			return job.InputErrorf("%s and %s are both named %s; give each its own name", other.File, name, s.Name)
		}
		spider := Describe(s)
		spider.File = name
		spiders[s.Name] = spider
		return nil
	})
}

// listTimeout is how long a project may take to name its spiders.
const listTimeout = time.Minute

// runListCommand runs a project to get the list of its spiders. The list comes in a file, so the project may print anything.
func runListCommand(ctx context.Context, command *child.Command, folder string) (spiders map[string]job.Spider, _ error) {
	output, err := os.CreateTemp(folder, ".output-")
	if err != nil {
		return nil, err
	}
	defer output.Close()
	reportPath := output.Name() + ".json"
	command.Env = append(command.Env, job.ReportEnv+"="+reportPath)
	command.Output = output
	process, err := child.Start(command)
	if err != nil {
		return nil, job.InputErrorf("RunnerError: %v", err)
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { process.Signal(syscall.SIGKILL) })()
	exitState := process.Wait()
	data, _ := os.ReadFile(reportPath) // a missing file fails to parse below
	switch {
	case ctx.Err() != nil:
		return nil, job.InputErrorf("RunnerError: the project did not name its spiders within %v", listTimeout)
	case !exitState.Success() || json.Unmarshal(data, &spiders) != nil:
		return nil, job.InputErrorf("RunnerError: the project could not name its spiders (%v)\n%s",
			exitState, child.LogTail(output.Name(), 4000))
	}
	return spiders, nil
}
