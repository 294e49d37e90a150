package linkcheck

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/text/units"
)

const lycheeIgnore, lycheeConfig = ".lycheeignore", "lychee.toml"

// The hosts that lychee's exclude_private and its like stand for.
const (
	privateHosts   = `(?:10\.\d+|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+|\[f[cd][\da-f]{2}:.*\]`
	loopbackHosts  = `localhost|127\.\d+\.\d+\.\d+|\[::1\]`
	linkLocalHosts = `169\.254\.\d+\.\d+|\[fe80:.*\]`
)

// LycheeFlags are the flags of lychee's that a check does not have by the same name. Each has the effect of one of ours, or is
// not needed, or fails with a pointer to what to use.
var LycheeFlags = []Setting{
	renamed("exclude", "ignore"),
	renamed("base", "base-url"),
	renamed("max-cache-age", "remember"),
	renamed("max-concurrency", "concurrency"),
	renamed("max-retries", "retries"),
	renamed("host-concurrency", "per-host"),
	renamed("host-request-interval", "delay"),
	whenSwitched("no-ignore", "", true, "no-gitignore", "true"),
	whenSwitched("cache", "", false, "fresh", "true"),
	whenSwitched("accept-timeouts", "", true, "fail-on", "broken"),
	whenSwitched("exclude-all-private", "E", true, "ignore", hostPattern(privateHosts, loopbackHosts, linkLocalHosts)),
	whenSwitched("exclude-private", "", true, "ignore", hostPattern(privateHosts)),
	whenSwitched("exclude-loopback", "", true, "ignore", hostPattern(loopbackHosts)),
	whenSwitched("exclude-link-local", "", true, "ignore", hostPattern(linkLocalHosts)),
	{Name: "include-fragments", Set: func(o *Options, mode string) error {
		o.noAnchors = mode == "false" || mode == "none"
		return nil
	}},
	{Name: "default-extension", Kind: "EXT", Set: func(o *Options, extension string) error {
		o.stdinFormat = markup.ByName("." + extension)
		return nil
	}},
	{Name: "basic-auth", Kind: "'URL USER:PASSWORD'", Set: func(o *Options, value string) error {
		site, credentials, _ := strings.Cut(value, " ")
		host := plainHost.FindStringSubmatch(strings.ReplaceAll(site, `\.`, "."))
		if host == nil {
			return errors.New("only a host can have a password here; use --auth HOST=USER:PASSWORD")
		}
		return o.set("auth", host[1]+"="+credentials)
	}},
	needless("no-progress", "n", ""),
	needless("quiet", "q", ""),
	needless("host-stats", "", ""),
	needless("exclude-mail", "", ""),
	needless("mode", "", "NAME"),
	needless("threads", "T", "N"),
	needless("method", "X", "NAME"),
	needless("retry-wait-time", "", "N"),
	needless("cache-exclude-status", "", "CODES"),
	missing("github-token", "", "TOKEN", "a rate limit is waited for; to sign in, use -H 'github.com=Authorization: Bearer ${env:GITHUB_TOKEN}'"),
	missing("scheme", "s", "NAME", "http, https and files are checked; to leave one out, use --ignore, as in --ignore '^http:'"),
	missing("extensions", "", "LIST", "name the files with a glob, as in 'docs/**/*.{md,html}'"),
	missing("exclude-file", "", "FILE", "put the patterns in "+lycheeIgnore),
	missing("files-from", "", "FILE", "pass the files as arguments, or list them under inputs in "+DefaultConfig),
	missing("dump", "", "", "use --offline --format json"),
	missing("dump-inputs", "", "", "use --offline --format json"),
	missing("require-https", "", "", "--fix rewrites the links that redirect to https"),
	missing("suggest", "", "", "no archive is asked"),
	missing("skip-missing", "", "", "name only the files that are there"),
	missing("include-mail", "", "", "mail addresses are not checked"),
	missing("include-verbatim", "", "", "code is not read"),
	missing("include-wikilinks", "", "", "wikilinks are not read"),
	missing("cookie-jar", "", "FILE", "use -H 'HOST=Cookie: …'"),
}

// oldHeader matches the start of a header as older versions of lychee wrote it.
var oldHeader = regexp.MustCompile(`^([\w-]+)=`)

var plainHost = regexp.MustCompile(`^\^?(?:https?://)?([\w.:-]+)/?$`)

func hostPattern(hosts ...string) string {
	return `^https?://(?:` + strings.Join(hosts, "|") + `)(?:[:/?#]|$)`
}

func renamed(name, ours string) Setting {
	return Setting{Name: name, Kind: "VALUE", Set: func(o *Options, value string) error { return o.set(ours, value) }}
}

// whenSwitched is a boolean flag that gives one of our settings a value, if the flag's own value equals on.
func whenSwitched(name, short string, on bool, ours, value string) Setting {
	return Setting{Name: name, Short: short, Set: func(o *Options, text string) error {
		if isOn, err := units.ParseBool(text); err != nil || isOn != on {
			return err
		}
		return o.set(ours, value)
	}}
}

// noEffect is the error of a setting that is not followed. If it is empty, the results do not depend on the setting.
type noEffect string

func (e noEffect) Error() string { return "dogged does not have that; " + string(e) }

// IsHarmless reports whether an error from one of [LycheeFlags] only says that the flag is not needed.
func IsHarmless(err error) bool { return errors.Is(err, noEffect("")) }

func needless(name, short, kind string) Setting { return missing(name, short, kind, "") }

func missing(name, short, kind, advice string) Setting {
	return Setting{Name: name, Short: short, Kind: kind, Set: func(*Options, string) error { return noEffect(advice) }}
}

// sameInLychee are the keys of lychee.toml that are settings here too. Output, format and verbose are left out, so that the file
// cannot change the report that a program expects from dogged.
var sameInLychee = strings.Fields(`offline root-dir base-url index-files fallback-extensions hidden timeout max-redirects user-agent
	insecure include remap accept header`)

// readLycheeConfig names the keys that it cannot follow, and goes on without them.
func (o *Options) readLycheeConfig(path string) error {
	data, err := os.ReadFile(path)
	var config map[string]any
	if err = cmp.Or(err, toml.Unmarshal([]byte(charset.DecodeFile(data)), &config)); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			path += fmt.Sprint(":", line)
		}
		return crawl.Usagef("%s: %w; mend that, or name another file with --config", path, err)
	}
	var unused []string
	for _, key := range slices.Sorted(maps.Keys(config)) {
		err := o.setLycheeKey(strings.ReplaceAll(key, "_", "-"), config[key])
		if errors.As(err, new(noEffect)) {
			if config[key] != false {
				unused = append(unused, key)
			}
		} else if err != nil {
			o.notes = append(o.notes, fmt.Sprintf("A value of %s has no effect here: %v", key, err))
		}
	}
	note := "Read " + path + "."
	if len(unused) > 0 {
		note += " These have no effect here: " + strings.Join(unused, ", ") + "."
	}
	o.notes = slices.Insert(o.notes, 0, note)
	return nil
}

func (o *Options) setLycheeKey(name string, value any) (err error) {
	values, set := tomlValues(value), func(value string) error { return o.set(name, value) }
	switch i := slices.IndexFunc(LycheeFlags, func(s Setting) bool { return s.Name == name }); {
	case name == "hosts":
		return o.setLycheeHosts(value)
	case name == "root-dir" && !isFolder(fmt.Sprint(value)):
		return errors.New("there is no such folder")
	case name == "header":
		set = func(value string) error { return o.set(name, oldHeader.ReplaceAllString(value, "$1: ")) }
	case name == "exclude-path":
		set = o.excludePatterns.add
	case name == "index-files" || name == "fallback-extensions":
		values = []string{strings.Join(values, ",")}
	case name == "accept":
		if values = splitList(strings.Join(values, ",")); slices.Contains(values, "429") {
			values = slices.DeleteFunc(values, func(code string) bool { return code == "429" })
			o.notes = append(o.notes, "A 429 is not accepted as it says there: the host is waited for, and asked again.")
		}
	case i >= 0:
		set = func(value string) error { return LycheeFlags[i].Set(o, value) }
	case !slices.Contains(sameInLychee, name):
		return noEffect("")
	}
	for _, value := range values {
		err = cmp.Or(err, set(value))
	}
	return err
}

// lycheeHostKeys has our setting for each key in a table of lychee's hosts.
var lycheeHostKeys = map[string]string{"concurrency": "per-host", "request_interval": "delay", "headers": "header"}

func (o *Options) setLycheeHosts(value any) (err error) {
	hosts, _ := value.(map[string]any)
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		settings, _ := hosts[host].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(settings)) {
			ours := cmp.Or(lycheeHostKeys[key], "hosts."+key)
			for _, value := range tomlValues(settings[key]) {
				err = cmp.Or(err, o.set(ours, host+"="+value))
			}
		}
	}
	return err
}

// tomlValues returns a value, a list or a table of headers as the values of flags.
func tomlValues(value any) (values []string) {
	switch v := value.(type) {
	case nil:
	case []any:
		for _, member := range v {
			values = append(values, fmt.Sprint(member))
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			values = append(values, fmt.Sprint(name, ": ", v[name]))
		}
	default:
		values = []string{fmt.Sprint(v)}
	}
	return values
}

func (o *Options) readLycheeIgnore() error {
	data, err := os.ReadFile(lycheeIgnore)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for i, line := range strings.Split(charset.DecodeFile(data), "\n") {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			if err := o.ignore.add(line); err != nil {
				return crawl.Usagef("%s:%d: %w", lycheeIgnore, i+1, err)
			}
		}
	}
	return nil
}
