package project

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/sys/child"
)

// Paths say where a job's process keeps things.
type Paths struct {
	Store string // the location for its crawl
	// Log is the job's own, somewhere in the folder Logs.
	Log, Logs string
	// FeedSizes is a file of the job's own that outlasts a restart of the server.
	FeedSizes string
}

// Command returns the command that runs a job, which must be pinned to a version.
func (c *Cache) Command(j *job.Job, paths Paths) (*child.Command, error) {
	folder, err := c.folderOf(j.Pinned)
	if err != nil {
		return nil, err
	}
	if j.Pinned.Kind == job.Egg {
		return c.scrapyJobCommand(folder, j, paths)
	}
	command := &child.Command{
		Path: binaryPath(folder),
		Args: []string{"crawl", j.Spider},
		Env:  []string{"DOGGED_STORE=" + paths.Store},
	}
	if j.Pinned.Kind == job.YAML {
		command.Path, command.Args[1] = c.executable, filepath.Join(folder, filepath.FromSlash(j.Pinned.File))
	}
	flags, err := crawlFlags(j.Settings)
	command.Args = slices.Concat(command.Args, []string{"--name=" + j.CrawlName()}, pairs("--arg=", j.Args), flags)
	if j.Window != "" {
		command.Args = append(command.Args, "--window="+j.Window)
	}
	return command, err
}

// pairs returns flag+"NAME=VALUE" for each value, sorted by name. As a single argument, a pair cannot be mistaken for a flag.
func pairs(flag string, values map[string]string) (args []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		args = append(args, flag+name+"="+values[name])
	}
	return args
}
