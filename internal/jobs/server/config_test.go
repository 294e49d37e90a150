package server

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/store"
)

// loadConf loads a scrapyd.conf, with only the given NAME=VALUE pairs of the variables that a server reads.
func loadConf(t *testing.T, content string, env ...string) (*Config, []string, error) {
	t.Helper()
	for _, name := range []string{
		"DOGGED_USERNAME", "DOGGED_PASSWORD", "SCRAPYD_USERNAME", "SCRAPYD_PASSWORD",
		"SCRAPYD_BIND_ADDRESS", "SCRAPYD_HTTP_PORT", "SCRAPYD_UNIX_SOCKET_PATH",
	} {
		t.Setenv(name, "")
	}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	file := filepath.Join(t.TempDir(), "scrapyd.conf")
	at, err := store.Locate("store")
	if err == nil {
		err = os.WriteFile(file, []byte(content), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return Load(at, file)
}

func TestScrapydConfIsRead(t *testing.T) {
	listen := func(c *Config) string { return c.Listen }
	credentials := func(c *Config) string { return c.Username + " " + c.Password }
	numbers := func(c *Config) string { return fmt.Sprint(c.Slots, c.Keep, c.MaxListed) }
	folders := func(c *Config) string { return filepath.ToSlash(c.Files.Logs + " " + c.Files.Items) }
	cpus := runtime.GOMAXPROCS(0)
	for _, c := range []struct {
		lines, env string
		read       func(*Config) string
		want       string
	}{
		{"", "", listen, "127.0.0.1:6800"},
		{"bind_address = ::1\nhttp_port = 7000", "", listen, "[::1]:7000"},
		{"http_port = 7000", "SCRAPYD_HTTP_PORT=7001", listen, "127.0.0.1:7001"},
		{"http_port = 7000\nunix_socket_path = a.sock", "", listen, "unix:a.sock"},
		{"username = me\nPassword: \"a#%%;\\\"", "", credentials, `me "a#%;\"`},
		{"username = me\npassword = a", "SCRAPYD_USERNAME=you SCRAPYD_PASSWORD=b DOGGED_PASSWORD=c", credentials, "you c"},
		{"", "", numbers, fmt.Sprint(4*cpus, 0, 1000)},
		{"max_proc = 0\nmax_proc_per_cpu = 3", "", numbers, fmt.Sprint(3*cpus, 0, 1000)},
		{"max_proc = 7\njobs_to_keep = 5\nfinished_to_keep = 99999999999", "", numbers, fmt.Sprint(7, 5, 1<<30)},
		{"logs_dir = l\nitems_dir = file:///i", "", folders, "l /i"},
		{"logs_dir =\nitems_dir =", "", folders, "store/server/logs "},
	} {
		config, _, err := loadConf(t, "[scrapyd]\n"+c.lines, strings.Fields(c.env)...)
		if err != nil {
			t.Errorf("%q: %v", c.lines, err)
		} else if got := c.read(config); got != c.want {
			t.Errorf("%q with %q gave %q; want %q", c.lines, c.env, got, c.want)
		}
	}
}

func TestProblemsInScrapydConfAreReported(t *testing.T) {
	for _, c := range []struct{ content, note, err string }{
		{"[scrapyd]\npoll_interval = 5\nmax_proc = 1\nlogs_dir =", "no effect here: poll_interval, logs_dir", ""},
		{"[services]\na = b", "has no [scrapyd] section", ""},
		{"[scrapyd]\nmax_proc = -1", "", "max_proc: want a whole number"},
		{"[scrapyd]\nitems_dir = s3://bucket", "", "items_dir: want a folder"},
		{"[scrapyd]\npassword s3cret", "", "neither [SECTION] nor KEY = VALUE"},
	} {
		_, notes, err := loadConf(t, c.content)
		if (err != nil) != (c.err != "") || !strings.Contains(fmt.Sprint(err), c.err) || strings.Contains(fmt.Sprint(err), "s3cret") ||
			!strings.Contains(strings.Join(notes, "\n"), c.note) {
			t.Errorf("%q gave the notes %q and the error %v", c.content, notes, err)
		}
	}
}

func TestUnsafeOrIncompleteConfigsAreRejected(t *testing.T) {
	for _, c := range []struct {
		config Config
		want   string
	}{
		{Config{Listen: "127.0.0.1:0"}, "<nil>"},
		{Config{Listen: "unix:a.sock"}, "<nil>"},
		{Config{Listen: ":0", Username: "me", Password: "a"}, "<nil>"},
		{Config{Listen: ":0"}, "could upload and run any code"},
		{Config{Listen: "127.0.0.1"}, "cannot listen on"},
		{Config{Username: "me"}, "both a user name"},
		{Config{Username: "m:e", Password: "a"}, "without a colon"},
		{Config{TLSCert: "a.pem"}, "TLS needs both"},
		{Config{Slots: 10_001}, "slots can be from 0 to 10000"},
		{Config{Lease: 1}, "at least 1s"},
	} {
		if err := c.config.check(); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v gave %v; want %q", c.config, err, c.want)
		}
	}
}
