package project

import (
	"bytes"
	_ "embed" // for the script that runs eggs
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"gopkg.in/ini.v1"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/sys/child"
)

//go:embed scrapy_job.py
var scrapyJob []byte

// In the cache's folder, these are the script that runs eggs and the folder of the add-on that lets them resume.
const scrapyScript, addOnFolder = "scrapy_job.py", "addon"

// Scrapy is how eggs are run.
type Scrapy struct {
	Python string
	// Resume is the default of the setting DOGGED_RESUME.
	Resume bool
}

// scrapyJobCommand lets the job's process decide whether to resume, since only the process knows the spider's settings.
func (c *Cache) scrapyJobCommand(folder string, j *job.Job, paths Paths) (*child.Command, error) {
	command, err := c.scrapyCommand(folder, j.Project, j.Version, scrapyArgs(j, paths.Log)...)
	if err != nil {
		return nil, err
	}
	crawl, err := json.Marshal(map[string]any{
		"by_default": c.scrapy.Resume, "always": j.Resumes || j.Crawl+j.Window != "",
		"started_over": j.StartedOver, "feed_sizes": paths.FeedSizes, "logs": paths.Logs,
		"settings": map[string]string{
			"DOGGED_BINARY": c.executable, "DOGGED_STORE": paths.Store, "DOGGED_NAME": j.CrawlName(), "DOGGED_WINDOW": j.Window,
		},
	})
	command.Input = bytes.NewReader(crawl) // the store's URL may hold a password, which has no place in the environment
	return command, err
}

func scrapyArgs(j *job.Job, log string) []string {
	args, settings := map[string]string{}, map[string]string{}
	maps.Copy(args, j.Args)
	maps.Copy(settings, j.Settings)
	args["_job"], settings["LOG_FILE"], settings["LOG_FILE_APPEND"] = j.ID, log, "True"
	if j.Version != "" {
		args["_version"] = j.Version
	}
	if len(j.Starts) > 1 { // resumed from a killed run's JOBDIR, Scrapy can report success although work is missing
		settings["JOBDIR"] = ""
	}
	argv := []string{"crawl"}
	for flag, values := range map[string]map[string]string{"-s": settings, "-a": args} {
		for _, pair := range pairs("", values) {
			argv = append(argv, flag, pair)
		}
	}
	return append(argv, j.Spider)
}

func (c *Cache) scrapyCommand(folder, project, version string, args ...string) (*child.Command, error) {
	python, err := exec.LookPath(c.scrapy.Python)
	if err != nil {
		return nil, job.InputErrorf("an egg needs a Python that has Scrapy, and %s is not there; start the server with --python PATH", c.scrapy.Python)
	}
	entries, _ := os.ReadFile(filepath.Join(folder, entryPoints)) // a missing file is reported below
	var module string
	if parsed, err := ini.LoadSources(ini.LoadOptions{KeyValueDelimiters: "="}, entries); err == nil {
		module = parsed.Section("scrapy").Key("settings").String()
	}
	if elsewhere, err := os.ReadFile(filepath.Join(folder, codeFolder)); err == nil {
		folder = string(elsewhere)
	}
	if module == "" {
		return nil, job.InputErrorf("the egg names no settings; give setup.py entry_points={'scrapy': ['settings = NAME.settings']}")
	}
	env := []string{"SCRAPY_SETTINGS_MODULE=" + module, "SCRAPY_PROJECT=" + project, "PYTHONUNBUFFERED=1"}
	if version != "" {
		env = append(env, "SCRAPYD_EGG_VERSION="+version)
	}
	return &child.Command{Path: python, Args: append([]string{c.path(scrapyScript), folder}, args...), Env: env}, nil
}

// CheckPython returns an error if some project is an egg and the server's Python has no Scrapy. The
// egg's jobs would otherwise fail one after another.
func (c *Cache) CheckPython() error {
	projects, err := c.stored.Latest()
	i := slices.IndexFunc(projects, func(v *job.Version) bool { return v.Kind == job.Egg })
	const findScrapy = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('scrapy'))"
	if i >= 0 && exec.Command(c.scrapy.Python, "-c", findScrapy).Run() != nil {
		return crawl.Usagef("project %s is a Scrapy egg, and %s has no Scrapy; name a Python that has with --python, "+
			"or start with --slots 0 and delete the project", projects[i].Project, c.scrapy.Python)
	}
	return err
}
