package feed

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/feed/format"
	"github.com/dogged-crawler/dogged/internal/sys/pgurl"
	"github.com/dogged-crawler/dogged/internal/sys/s3"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// destinationKind says where a feed goes.
type destinationKind int

const (
	toFile destinationKind = iota
	toStdout
	toS3
	toWebhook
	toTable
	toCorpus
	toReceiver
)

// stdout is the target that stands for standard output.
const stdout = "-"

// The placeholders that dogged fills in when they appear in a target.
const (
	batchPlaceholder  = "{batch}"
	windowPlaceholder = "{window}"
	crawlPlaceholder  = "{crawl}"
	pathPlaceholder   = "{path}"
	hostPlaceholder   = "{host}"
)

// Spec is a feed as the user wrote it: a target, then any number of #name=value.
type Spec struct {
	target string
	kind   destinationKind
	output outputOptions
	limits batchLimits
	table  string
	// database is set for a table in PostgreSQL.
	database *pgurl.Address
	receiver Receiver
	// tokenEnv names the environment variable with a webhook's bearer token.
	tokenEnv string
	// These are set only for a feed that is [Rendered].
	batchDigits          int
	overwrite, omitEmpty bool
}

// batchLimits say when a batch is full. Zero means no limit.
type batchLimits struct {
	items, size int
	age         time.Duration
}

// extensions maps each known extension to the name of its format.
var extensions = func() map[string]string {
	all := map[string]string{".db": sqliteFormat, ".sqlite": sqliteFormat, ".sqlite3": sqliteFormat}
	for _, f := range format.All() {
		for _, extension := range f.Extensions {
			all[extension] = f.Name
		}
	}
	return all
}()

// Parse reads a feed's spec. Its errors never quote a webhook's URL, which may be a secret.
func Parse(text string) (Spec, error) {
	var s Spec
	var options []string
	s.target, options = splitOptions(text)
	err := s.parseTarget()
	for _, option := range options {
		err = cmp.Or(err, s.setOption(option))
	}
	if err = cmp.Or(err, s.checkAndSetDefaults()); err != nil {
		return s, fmt.Errorf("feed %s: %w", s, err)
	}
	return s, nil
}

// splitOptions splits "a#1.csv#meta=false" into the target "a#1.csv" and the option "meta=false". A # stays in the target
// unless what follows it looks like an option.
func splitOptions(text string) (target string, given []string) {
	for {
		hash := strings.LastIndexByte(text, '#')
		name, _, ok := strings.Cut(text[hash+1:], "=")
		inPassword := pgurl.IsURL(text) && hash < strings.LastIndexByte(text, '@')
		if hash < 0 || inPassword || !ok && optionSetters[name] == nil || strings.ContainsAny(name, `./\`) {
			slices.Reverse(given)
			return text, given
		}
		text, given = text[:hash], append(given, text[hash+1:])
	}
}

func (s *Spec) parseTarget() (err error) {
	switch scheme, _, isURL := strings.Cut(s.target, "://"); {
	case s.target == stdout:
		s.kind, s.output.Format = toStdout, "jsonl"
		return nil
	case scheme == "http" || scheme == "https":
		s.kind, s.output.Format = toWebhook, "json"
		if u, err := url.Parse(s.target); err != nil || u.Host == "" {
			return errors.New("this is not a valid URL")
		}
		return nil
	case pgurl.IsURL(s.target):
		s.kind, s.output.Format = toTable, postgresFormat
		s.database, err = pgurl.Parse(s.target)
		return err
	case strings.HasPrefix(s.target, s3.Scheme):
		s.kind = toS3
		if _, _, err := s3.Split(s.target); err != nil {
			return err
		}
	case isURL || schemePrefix.MatchString(s.target):
		return errors.New("a feed goes to a file, to s3:// or postgres://, or to an http:// or https:// webhook")
	case strings.HasPrefix(s.target, "~/"): // a shell does not expand ~ inside the quotes that options need
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		s.target = home + s.target[1:]
	}
	name := strings.ToLower(s.target)
	if ext := filepath.Ext(name); ext == ".gz" || ext == ".zst" {
		s.output.Compression, name = ext[1:], strings.TrimSuffix(name, ext)
	}
	s.output.Format = extensions[filepath.Ext(name)]
	for _, part := range placeholderPattern.FindAllString(s.target, -1) {
		known := []string{batchPlaceholder, windowPlaceholder, crawlPlaceholder, pathPlaceholder, hostPlaceholder}
		if !slices.Contains(known, part) {
			return fmt.Errorf("a name cannot have %s; %s", part, suggest.Hint(part, known))
		}
	}
	return nil
}

var (
	placeholderPattern = regexp.MustCompile(`\{\w*\}`)
	schemePrefix       = regexp.MustCompile(`^(s3|https?|postgres(ql)?):`)
)

func (s *Spec) batched() bool {
	return s.kind == toWebhook || strings.Contains(s.target, batchPlaceholder)
}

// checkAndSetDefaults checks that the options are compatible with each other and the target, and fills in defaults.
func (s *Spec) checkAndSetDefaults() error {
	if s.database == nil && s.kind != toWebhook && pagePlaceholder.MatchString(s.target) {
		return s.checkCorpus()
	}
	name, fileFormat := s.output.Format, s.output.fileFormat()
	switch {
	case name == "" && (strings.HasSuffix(s.target, ".md") || strings.HasSuffix(s.target, "/")):
		return errors.New("for Markdown, name a file for each page, as in 'corpus/{path}.md'")
	case name == "":
		return fmt.Errorf("no known format; end the name with one of %s, or add #format=jsonl",
			strings.Join(slices.Sorted(maps.Keys(extensions)), " "))
	case s.output.Compression != "" && !fileFormat.Appendable():
		return fmt.Errorf("only text formats can be compressed; leave .%s out", s.output.Compression)
	case s.database != nil && (name != postgresFormat || s.batched() || strings.Count(s.table, ".") > 1):
		return errors.New("a PostgreSQL table has no format and no batches, and is named as #table=NAME or #table=SCHEMA.NAME")
	case name == sqliteFormat && (s.kind != toFile || s.batched()):
		return errors.New("a SQLite table goes in one local file")
	case s.kind == toFile && strings.Contains(filepath.Dir(s.target), batchPlaceholder):
		return errors.New("{batch} goes in the file's own name, as in out/{batch}.jsonl")
	case fileFormat.WholeOnly() && s.kind == toStdout:
		return fmt.Errorf("standard output takes text formats; name a %s file", fileFormat.Extensions[0])
	case s.table != "" && !s.output.isTable():
		return errors.New("the option table is for postgres://, or a .db or .sqlite file")
	case s.tokenEnv != "" && s.kind != toWebhook:
		return errors.New("the option token_env is for a webhook")
	case s.limits != batchLimits{} && !s.batched():
		return errors.New("batches need {batch} in the name, as in out-{batch}.jsonl")
	case s.output.isTable():
		s.kind, s.table = toTable, cmp.Or(s.table, "items")
	case s.kind == toWebhook:
		s.limits = batchLimits{cmp.Or(s.limits.items, 100), cmp.Or(s.limits.size, 1<<20), cmp.Or(s.limits.age, time.Second)}
	case s.limits == batchLimits{}:
		s.limits.items = 10_000
	}
	return nil
}

// byWindow reports whether each window has a feed of its own.
func (s Spec) byWindow() bool { return strings.Contains(s.target, windowPlaceholder) }

// forWindow returns the spec with {crawl} and {window} filled in. If the name had {window}, the feed takes only that
// window's items.
func (s Spec) forWindow(crawl, window string) Spec {
	if s.byWindow() {
		s.output.Window = window
	}
	return s.Expand(crawl, window)
}

// WindowFile returns the spec of a JSON Lines file of one window's items. The path is used as it is: a # in it does not
// start an option.
func WindowFile(path, window string) Spec {
	return Spec{target: path, output: outputOptions{Format: "jsonl", Window: window}}
}

// Expand fills in {crawl} and {window} in the target. Unlike forWindow, it does not limit the feed to the window.
func (s Spec) Expand(crawl, window string) Spec { return s.expandOn(runtime.GOOS, crawl, window) }

func (s Spec) expandOn(system, crawl, window string) Spec {
	fill := strings.NewReplacer(crawlPlaceholder, crawl, windowPlaceholder, window).Replace
	if system != "windows" || !isLocal(s.target) {
		s.target = fill(s.target)
		return s
	}
	// On Windows, a colon would start a hidden stream of another file, and a name such as aux.csv is a device.
	fill = strings.NewReplacer(crawlPlaceholder, crawl, windowPlaceholder, strings.ReplaceAll(window, ":", "-")).Replace
	s.target = windowsPathElement.ReplaceAllStringFunc(s.target, func(element string) string {
		if filled := fill(element); filled != element {
			return windowsDevice.ReplaceAllString(filled, "${1}_$2")
		}
		return element
	})
	return s
}

var (
	windowsPathElement = regexp.MustCompile(`[^/\\:]+`)
	windowsDevice      = regexp.MustCompile(`(?i)^(con|prn|aux|nul|(?:com|lpt)[0-9¹²³])(\.|$)`)
)

// String names the destination without revealing a secret. A webhook's URL, for example, is shown as its host and a hash.
func (s Spec) String() string {
	scheme, _, isURL := strings.Cut(s.target, "://")
	switch {
	case s.kind == toStdout:
		return "standard output"
	case s.kind == toReceiver:
		return s.target
	case s.database != nil:
		return s.database.String() + tableSuffix + s.table
	case pgurl.IsURL(s.target):
		return scheme + "://…"
	case s.kind == toTable:
		return s.target + tableSuffix + s.table
	case !isURL && schemePrefix.MatchString(s.target):
		return schemePrefix.FindString(s.target) + "…"
	case !isURL:
		return s.target
	case s.kind == toS3:
		if _, _, err := s3.Split(s.target); err != nil { // it may hold credentials
			return scheme + "://…"
		}
		return s.target
	}
	u, err := url.Parse(s.target)
	if err != nil {
		return scheme + "://…"
	}
	u.User = nil // a new password does not make a new feed
	return fmt.Sprintf("%s://%s/…%.4x", scheme, u.Host, sha256.Sum256([]byte(u.String())))
}

const tableSuffix = "#table="
