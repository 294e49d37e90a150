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

// ListCommand is the hidden command by which a Go project writes its spiders to the report file, as JSON.
const ListCommand = "list-spiders"

// Describe returns what the queue needs to know of a spider.
func Describe(s *spider.Spider) job.Spider {
	return job.Spider{Args: slices.Sorted(maps.Keys(s.Args)), Required: s.Required}
}

func (s *Shelf) spiders(ctx context.Context, v *job.Version, folder string) (map[string]job.Spider, error) {
	switch v.Kind {
	case job.YAML:
		return spiderFiles(folder)
	case job.Binary:
		return ask(ctx, &child.Command{Path: binaryPath(folder), Args: []string{ListCommand}}, folder)
	}
	command, err := s.scrapy(folder, v.Project, "", "list")
	if err != nil {
		return nil, err
	}
	return ask(ctx, command, folder)
}

func spiderFiles(folder string) (map[string]job.Spider, error) {
	spiders := map[string]job.Spider{}
	return spiders, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := strings.Contains("/"+name, "/.") || strings.HasPrefix(name, "__MACOSX/")
		if err != nil || entry.IsDir() || hidden || !spiderfile.IsFile(name) {
			return err
		}
		s, err := spiderfile.Load(filepath.Join(folder, name))
		if err != nil {
			return job.Refusef("%s", strings.ReplaceAll(err.Error(), folder+string(filepath.Separator), ""))
		}
		if other, ok := spiders[s.Name]; ok {
			return job.Refusef("%s and %s are both named %s; give each its own name", other.File, name, s.Name)
		}
		spider := Describe(s)
		spider.File = name
		spiders[s.Name] = spider
		return nil
	})
}

// listTimeout is how long a project may take to name its spiders.
const listTimeout = time.Minute

// ask runs a project to have it name its spiders. It answers in a file, so that whatever it prints does no harm.
func ask(ctx context.Context, command *child.Command, folder string) (spiders map[string]job.Spider, _ error) {
	output, err := os.CreateTemp(folder, ".output-")
	if err != nil {
		return nil, err
	}
	defer output.Close()
	answer := output.Name() + ".json"
	command.Env = append(command.Env, job.ReportEnv+"="+answer)
	command.Output = output
	process, err := child.Start(command)
	if err != nil {
		return nil, job.Refusef("RunnerError: %v", err)
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { process.Signal(syscall.SIGKILL) })()
	end := process.Wait()
	data, _ := os.ReadFile(answer) // one that is missing does not parse
	switch {
	case ctx.Err() != nil:
		return nil, job.Refusef("RunnerError: the project did not name its spiders within %v", listTimeout)
	case !end.Success() || json.Unmarshal(data, &spiders) != nil:
		return nil, job.Refusef("RunnerError: the project could not name its spiders (%v)\n%s",
			end, child.LogTail(output.Name(), 4000))
	}
	return spiders, nil
}
