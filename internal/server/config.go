package server

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"gopkg.in/ini.v1"

	"github.com/dogged-crawler/dogged/internal/job"
	"github.com/dogged-crawler/dogged/internal/launcher"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/textfile"
)

// Config sets a server up.
type Config struct {
	Store *store.Store
	// Listen is a host and port, or "unix:" and a path.
	Listen             string
	Username, Password string
	TLSCert, TLSKey    string
	// PrefixHeader is the header in which a proxy gives the path that it serves us under.
	PrefixHeader string

	Node   string
	Slots  int
	Shares job.Shares
	Python string
	Lease  time.Duration

	Files launcher.Files
	// Keep is as in [launcher.Config]. Listed is how many finished jobs Scrapyd's listings have.
	Keep, Listed int
	MaxUpload    int64

	Log *slog.Logger
}

// DefaultPort is Scrapyd's.
const DefaultPort = "6800"

// scrapydFiles are those that Scrapyd reads, of which the later go over the earlier.
func scrapydFiles() []string {
	parts, _ := filepath.Glob("/etc/scrapyd/conf.d/*") // the pattern is sound
	files := append(append([]string{"/etc/scrapyd/scrapyd.conf"}, parts...), "scrapyd.conf")
	if home, err := os.UserHomeDir(); err == nil {
		files = append(files, filepath.Join(home, ".scrapyd.conf"))
	}
	return files
}

// Load returns the defaults, with what a config file and the environment say over
// them. With no file, it reads Scrapyd's. It also returns what the user should hear of.
func Load(at *store.Store, file string) (c *Config, notes []string, _ error) {
	node, _ := os.Hostname()
	c = &Config{
		Store: at, Shares: job.Shares{}, Node: node, Python: "python3", Listed: 1000, MaxUpload: 256 << 20, PrefixHeader: "x-forwarded-prefix",
		Files: launcher.Files{Logs: filepath.Join(at.ServerFolder(), "logs"), Items: filepath.Join(at.ServerFolder(), "items")},
	}
	s := &scrapydSettings{Config: c, host: "127.0.0.1", port: DefaultPort, perCPU: 4}
	files := []string{file}
	if file == "" {
		files = scrapydFiles()
	}
	for _, name := range files {
		if err := s.read(name); err != nil && (file != "" || !errors.Is(err, fs.ErrNotExist)) {
			return nil, nil, err
		}
	}
	c.Username = cmp.Or(os.Getenv("DOGGED_USERNAME"), os.Getenv("SCRAPYD_USERNAME"), c.Username)
	c.Password = cmp.Or(os.Getenv("DOGGED_PASSWORD"), os.Getenv("SCRAPYD_PASSWORD"), c.Password)
	c.Listen = net.JoinHostPort(cmp.Or(os.Getenv("SCRAPYD_BIND_ADDRESS"), s.host), cmp.Or(os.Getenv("SCRAPYD_HTTP_PORT"), s.port))
	if socket := cmp.Or(os.Getenv("SCRAPYD_UNIX_SOCKET_PATH"), s.socket); socket != "" {
		c.Listen = unixPrefix + socket
	}
	c.Slots = cmp.Or(c.Slots, s.perCPU*runtime.GOMAXPROCS(0))
	return c, s.notes, nil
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
	// These are the rules of Python's configparser.
	parsed, err := ini.LoadSources(ini.LoadOptions{
		InsensitiveKeys: true, IgnoreInlineComment: true, IgnoreContinuation: true, PreserveSurroundedQuote: true,
	}, []byte(textfile.Decode(data)))
	if err != nil { // its message would quote the line, which may have the password
		return fmt.Errorf("%s has a line that is neither [SECTION] nor KEY = VALUE", name)
	}
	if !parsed.HasSection("scrapyd") {
		s.notes = append(s.notes, name+" has no [scrapyd] section, so nothing in it applies")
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
		"bind_address": &s.host, "http_port": &s.port, "unix_socket_path": &s.socket, "username": &s.Username, "password": &s.Password,
		"node_name": &s.Node, "prefix_header": &s.PrefixHeader, "logs_dir": &s.Files.Logs, "items_dir": &s.Files.Items,
	}
	numbers := map[string]*int{"max_proc": &s.Slots, "max_proc_per_cpu": &s.perCPU, "jobs_to_keep": &s.Keep, "finished_to_keep": &s.Listed}
	switch {
	case key == "logs_dir" && value == "": // a job always has a log
		return false, nil
	case key == "items_dir" && strings.Contains(strings.TrimPrefix(value, "file://"), "://"):
		return true, errors.New("want a folder; for a bucket, give the spider a feed")
	case texts[key] != nil:
		if *texts[key] = value; key == "items_dir" {
			s.Files.Items = strings.TrimPrefix(value, "file://")
		}
	case numbers[key] != nil:
		n, err := strconv.ParseUint(value, 10, 64)
		if *numbers[key] = int(min(n, 1<<30)); err != nil {
			return true, errors.New("want a whole number")
		}
	default:
		return false, nil
	}
	return true, nil
}
