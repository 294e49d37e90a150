package server

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/launcher"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/store/lease"
)

// Config sets a server up.
type Config struct {
	Store *store.Store
	// Listen is a host and port, or "unix:" and a path.
	Listen             string
	Username, Password string
	TLSCert, TLSKey    string
	// PrefixHeader names the header in which a reverse proxy gives the path under which it exposes this server.
	PrefixHeader string

	Node   string
	Slots  int
	Shares job.Shares
	Python string
	// ResumeEggs is the default of an egg's setting DOGGED_RESUME.
	ResumeEggs bool
	// ConfigProjects are the Scrapy projects that a config file names, and that are run without being uploaded.
	ConfigProjects map[string]ConfigProject
	// SeparatePace has each job pace its hosts by itself.
	SeparatePace bool
	Lease        time.Duration
	// Webhook, if set, is the URL that is told of each job that fails or falls short.
	Webhook string

	Files launcher.Files
	// Keep is as in [launcher.Config]. MaxListed is the most finished jobs that Scrapyd's listings show.
	Keep, MaxListed int
	MaxUpload       int64

	Log *slog.Logger
}

// ConfigProject is an entry of [settings]: the name of a Python module, and the folder from which it can be imported.
type ConfigProject struct{ Settings, Folder string }

// DefaultPort is the port that Scrapyd uses.
const DefaultPort = "6800"

// Credentials returns the user name and password from the environment. A server and its clients read the same variables.
func Credentials() (user, password string) {
	return cmp.Or(os.Getenv("DOGGED_USERNAME"), os.Getenv("SCRAPYD_USERNAME")),
		cmp.Or(os.Getenv("DOGGED_PASSWORD"), os.Getenv("SCRAPYD_PASSWORD"))
}

// Load returns the defaults, overridden by a config file and then by the environment. If file is empty,
// it reads the files that Scrapyd would. The notes are for the user, about settings that have no effect.
func Load(at *store.Store, file string) (c *Config, notes []string, _ error) {
	node, _ := os.Hostname()
	c = &Config{
		Store: at, Shares: job.Shares{}, Node: node, Python: "python3",
		ConfigProjects: map[string]ConfigProject{}, Webhook: os.Getenv("DOGGED_WEBHOOK"),
		MaxListed: 1000, MaxUpload: 256 << 20, PrefixHeader: "x-forwarded-prefix",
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
	user, password := Credentials()
	c.Username, c.Password = cmp.Or(user, c.Username), cmp.Or(password, c.Password)
	c.Listen = net.JoinHostPort(cmp.Or(os.Getenv("SCRAPYD_BIND_ADDRESS"), s.host), cmp.Or(os.Getenv("SCRAPYD_HTTP_PORT"), s.port))
	if socket := cmp.Or(os.Getenv("SCRAPYD_UNIX_SOCKET_PATH"), s.socket); socket != "" {
		c.Listen = unixPrefix + socket
	}
	c.Slots = cmp.Or(c.Slots, s.perCPU*runtime.GOMAXPROCS(0))
	return c, s.notes, nil
}

func (c *Config) check() error {
	const maxSlots = 10_000
	if err := lease.Check(cmp.Or(c.Lease, lease.Default)); err != nil {
		return err
	}
	switch hook, err := url.Parse(c.Webhook); {
	case c.Webhook != "" && (err != nil || hook.Host == "" || hook.Scheme != "http" && hook.Scheme != "https"):
		// It is not quoted, since it may be a secret.
		return errors.New("the webhook is no URL; one starts with https:// or http://")
	case (c.Username == "") != (c.Password == "") || strings.Contains(c.Username, ":"):
		return errors.New("credentials need both a user name, without a colon, and a password; set DOGGED_USERNAME and DOGGED_PASSWORD")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("TLS needs both --tls-cert and --tls-key")
	case c.Slots < 0 || c.Slots > maxSlots:
		return fmt.Errorf("slots can be from 0 to %d", maxSlots)
	case strings.HasPrefix(c.Listen, unixPrefix):
		return nil
	}
	address, err := net.ResolveTCPAddr("tcp", c.Listen)
	switch {
	case err != nil:
		return fmt.Errorf("cannot listen on %q: %w; write it as 127.0.0.1:%s", c.Listen, err, DefaultPort)
	case !address.IP.IsLoopback() && c.Password == "":
		return fmt.Errorf("whoever can reach %s could upload and run any code here; set DOGGED_USERNAME and DOGGED_PASSWORD, or listen on 127.0.0.1", c.Listen)
	}
	c.Listen = address.String() // bind the address that was checked, in case the name resolves differently later
	return nil
}
