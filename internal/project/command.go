package project

import (
	_ "embed" // for the script that runs eggs
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/dogged-crawler/dogged/internal/child"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/job"
	"github.com/dogged-crawler/dogged/internal/runner"
	"github.com/dogged-crawler/dogged/internal/suggest"
)

//go:embed scrapy_job.py
var scrapyJob []byte

const scrapyScript = "scrapy_job.py"

// Command returns what runs a job that has started. Store is where its crawl is.
func (s *Shelf) Command(j *job.Job, store string) (*child.Command, error) {
	folder, err := s.unpacked(j.Pinned)
	if err != nil {
		return nil, err
	}
	if j.Pinned.Kind == job.Egg {
		return s.scrapy(folder, j.Project, j.Version, scrapyArgs(j)...)
	}
	command := &child.Command{Path: filepath.Join(folder, binaryName), Args: []string{"crawl", j.Spider}, Env: []string{"DOGGED_STORE=" + store}}
	if j.Pinned.Kind == job.YAML {
		command.Path, command.Args[1] = s.self, filepath.Join(folder, filepath.FromSlash(j.Pinned.File))
	}
	flags, err := crawlFlags(j.Settings)
	command.Args = slices.Concat(command.Args, []string{"--name=" + j.CrawlName()}, pairs("--arg=", j.Args), flags)
	if j.Window != "" {
		command.Args = append(command.Args, "--window="+j.Window)
	}
	return command, err
}

// pairs joins each to its flag, so that none can be taken for a flag itself.
func pairs(flag string, values map[string]string) (args []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		args = append(args, flag+name+"="+values[name])
	}
	return args
}

func scrapyArgs(j *job.Job) []string {
	args, settings := maps.Clone(j.Args), map[string]string{}
	if args == nil {
		args = map[string]string{}
	}
	maps.Copy(settings, j.Settings)
	if args["_job"], settings["LOG_FILE"] = j.ID, ""; j.Version != "" {
		args["_version"] = j.Version
	}
	if len(j.Starts) > 1 { // after a kill, a run on the old state can say that it finished with work missing
		settings["JOBDIR"] = ""
	}
	words := []string{"crawl"}
	for flag, values := range map[string]map[string]string{"-s": settings, "-a": args} {
		for _, pair := range pairs("", values) {
			words = append(words, flag, pair)
		}
	}
	return append(words, j.Spider)
}

func (s *Shelf) scrapy(folder, project, version string, args ...string) (*child.Command, error) {
	python, err := exec.LookPath(s.python)
	if err != nil {
		return nil, job.Refusef("an egg needs a Python that has Scrapy, and %s is not there; start the server with --python PATH", s.python)
	}
	entries, _ := os.ReadFile(filepath.Join(folder, "EGG-INFO", "entry_points.txt")) // one that is missing names no settings
	var module string
	if parsed, err := ini.LoadSources(ini.LoadOptions{KeyValueDelimiters: "="}, entries); err == nil {
		module = parsed.Section("scrapy").Key("settings").String()
	}
	if module == "" {
		return nil, job.Refusef("the egg names no settings; give setup.py entry_points={'scrapy': ['settings = NAME.settings']}")
	}
	env := []string{"SCRAPY_SETTINGS_MODULE=" + module, "SCRAPY_PROJECT=" + project, "PYTHONUNBUFFERED=1"}
	if version != "" {
		env = append(env, "SCRAPYD_EGG_VERSION="+version)
	}
	return &child.Command{Path: python, Args: append([]string{s.path(scrapyScript), folder}, args...), Env: env}, nil
}

// CheckPython refuses a Python without Scrapy if the store has an egg, whose jobs would otherwise fail one after another.
func (s *Shelf) CheckPython() error {
	projects, err := s.queue.Projects()
	i := slices.IndexFunc(projects, func(v *job.Version) bool { return v.Kind == job.Egg })
	if i >= 0 && exec.Command(s.python, "-c", "import importlib.util, sys; sys.exit(not importlib.util.find_spec('scrapy'))").Run() != nil {
		return crawl.Usagef("project %s is a Scrapy egg, and %s has no Scrapy; name a Python that has with --python, "+
			"or start with --slots 0 and delete the project", projects[i].Project, s.python)
	}
	return err
}

// fromScrapy gives the option for each of Scrapy's settings that has a close one.
var fromScrapy = map[string]string{
	"CONCURRENT_REQUESTS": "concurrency", "CONCURRENT_REQUESTS_PER_DOMAIN": "per-host", "DOWNLOAD_DELAY": "delay",
	"DOWNLOAD_TIMEOUT": "timeout", "RETRY_TIMES": "retries", "CLOSESPIDER_PAGECOUNT": "max-pages",
}

// crawlFlags turns a job's settings into flags of the crawl command.
func crawlFlags(settings map[string]string) (flags []string, _ error) {
	known := []string{"output", "header"}
	for _, s := range runner.Settings {
		known = append(known, strings.ReplaceAll(s.Name, "-", "_"))
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		name, ok := fromScrapy[key]
		if !ok {
			name = strings.ToLower(strings.ReplaceAll(key, "_", "-"))
		}
		if !slices.Contains(known, strings.ReplaceAll(name, "-", "_")) {
			return nil, job.Refusef("a dogged spider has no setting '%s'; %s", key, suggest.Hint(key, known))
		}
		if i := slices.IndexFunc(runner.Settings, func(s runner.Setting) bool { return s.Name == name }); i >= 0 {
			if err := runner.Settings[i].SetFlag(&runner.Options{}, settings[key]); err != nil {
				return nil, job.Refusef("setting %s is invalid: %v", key, err)
			}
		}
		flags = append(flags, "--"+name+"="+settings[key])
	}
	return flags, nil
}

// CheckSettings refuses the settings that a kind of project could not take.
func CheckSettings(kind job.Kind, settings map[string]string) (err error) {
	if kind != job.Egg {
		_, err = crawlFlags(settings)
	}
	return err
}
