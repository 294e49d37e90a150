package server

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/jobs/project"
)

// scrapydFiles returns the config files that Scrapyd reads. A later file overrides an earlier one.
func scrapydFiles() []string {
	parts, _ := filepath.Glob("/etc/scrapyd/conf.d/*") // the pattern is valid
	files := append(append([]string{"/etc/scrapyd/scrapyd.conf"}, parts...), "scrapyd.conf")
	if home, err := os.UserHomeDir(); err == nil {
		files = append(files, filepath.Join(home, ".scrapyd.conf"))
	}
	for folder, _ := os.Getwd(); ; folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "scrapy.cfg")); err == nil {
			return append(files, filepath.Join(folder, "scrapy.cfg"))
		} else if folder == filepath.Dir(folder) {
			return files
		}
	}
}

type scrapydSettings struct {
	*Config
	host, port, socket string
	perCPU             int
	notes              []string
}

func (s *scrapydSettings) read(name string) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	parsed, err := project.ParseConfig(name, data)
	if err != nil {
		return err
	}
	if !parsed.HasSection("scrapyd") && !parsed.HasSection("settings") {
		s.notes = append(s.notes, name+" has no [scrapyd] section, so nothing in it applies")
	}
	folder := "."
	if filepath.Base(name) == "scrapy.cfg" {
		folder = filepath.Dir(name)
	}
	if folder, err = filepath.Abs(folder); err != nil {
		return err
	}
	for _, key := range parsed.Section("settings").Keys() {
		s.ConfigProjects[key.Name()] = ConfigProject{strings.TrimSpace(key.Value()), folder}
	}
	var unused []string
	for _, key := range parsed.Section("scrapyd").Keys() {
		used, err := s.set(key.Name(), strings.ReplaceAll(strings.TrimSpace(key.Value()), "%%", "%"))
		if err != nil {
			return fmt.Errorf("%s: %s: %w", name, key.Name(), err)
		}
		if !used {
			unused = append(unused, key.Name())
		}
	}
	if len(unused) > 0 {
		s.notes = append(s.notes, fmt.Sprintf("in %s, these have no effect here: %s", name, strings.Join(unused, ", ")))
	}
	return nil
}

func (s *scrapydSettings) set(key, value string) (used bool, _ error) {
	texts := map[string]*string{
		"bind_address": &s.host, "http_port": &s.port, "unix_socket_path": &s.socket,
		"username": &s.Username, "password": &s.Password,
		"node_name": &s.Node, "prefix_header": &s.PrefixHeader, "logs_dir": &s.Files.Logs,
	}
	numbers := map[string]*int{
		"max_proc": &s.Slots, "max_proc_per_cpu": &s.perCPU, "jobs_to_keep": &s.Keep, "finished_to_keep": &s.MaxListed,
	}
	switch {
	case key == "logs_dir" && value == "": // a job always has a log
		return false, nil
	case key == "items_dir" && strings.Contains(strings.TrimPrefix(value, "file://"), "://"):
		return true, errors.New("want a folder; for a bucket, give the spider a feed")
	case key == "items_dir":
		s.Files.Items = strings.TrimPrefix(value, "file://")
	case texts[key] != nil:
		*texts[key] = value
	case numbers[key] != nil:
		n, err := strconv.ParseUint(value, 10, 64)
		*numbers[key] = int(min(n, 1<<30))
		if err != nil {
			return true, errors.New("want a whole number")
		}
	default:
		return false, nil
	}
	return true, nil
}
