package feed

import (
	"cmp"
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/dogged-crawler/dogged/internal/weburl"
)

var (
	pagePlaceholder = regexp.MustCompile(`\{(path|host)\}`)
	// corpusTarget splits a target into its folder, any {host}, and its extension.
	corpusTarget = regexp.MustCompile(`^(|.*?[/\\])(\{host\}[/\\])?\{path\}(\.\w+)$`)
	// pageExtension is that of a page on the web.
	pageExtension = regexp.MustCompile(`\.([sx]?html?|php|aspx?|jsp|md)$`)
	unsafeInName  = regexp.MustCompile(`[^\pL\pN\pM._+,=@-]+`)
)

func (s *Spec) checkCorpus() error {
	parts, o := corpusTarget.FindStringSubmatch(s.target), &s.output
	switch {
	case s.kind != toFile:
		return errors.New("a file for each page goes in a local folder")
	case parts == nil || pagePlaceholder.MatchString(parts[1]) || s.batched() || s.byWindow():
		return errors.New("name a file for each page as FOLDER/{path}.md or FOLDER/{host}/{path}.md, with no {batch} or {window}")
	case o.Format != "" || o.Compression != "":
		return errors.New("a page's file has its content under front matter, in no other format; end the name with .md or .txt")
	case o.Changes || o.Raw || s.table != "" || s.tokenEnv != "" || s.limits != batchLimits{}:
		return errors.New("a file for each page takes only the options types and fields")
	}
	s.kind, o.Format = toCorpus, corpusFormat
	return nil
}

// pageNames names the files of a corpus. The names are in lower case, and so differ on every file system if they differ here.
type pageNames struct {
	root, extension string
	byHost          bool
}

func newPageNames(target string) pageNames {
	parts := corpusTarget.FindStringSubmatch(target)
	return pageNames{root: filepath.Clean(parts[1]), byHost: parts[2] != "", extension: parts[3]}
}

// The limits, in bytes, leave room for a hash and an extension in a name, and for the folder in Windows' 260 characters.
const maxNameLength, maxPathLength = 100, 160

// of returns a page's path below the root. Several URLs may get that plain path, so the unique one adds the item's id.
func (n pageNames) of(address, id string) (plain, unique string) {
	u := weburl.URL(address)
	path, query, _ := strings.Cut(u.PathAndQuery(), "?")
	segments := strings.Split(path, "/")
	name := cmp.Or(pageExtension.ReplaceAllString(strings.ToLower(segments[len(segments)-1]), ""), "index")
	if query != "" {
		name += "-" + query
	}
	folders := segments[:len(segments)-1]
	if n.byHost {
		folders = slices.Insert(folders, 0, u.Host())
	}
	name = safeName(name)
	var parent string
	for _, folder := range folders {
		if folder == "" {
			continue
		}
		if folder = safeName(folder); strings.HasSuffix(folder, strings.ToLower(n.extension)) {
			folder += "_" // or it could be a file's name too
		}
		if len(parent)+len(folder)+len(name) >= maxPathLength {
			break
		}
		parent = filepath.Join(parent, folder)
	}
	return filepath.Join(parent, name+n.extension), filepath.Join(parent, name+"~"+id+n.extension)
}

// safeName makes a part of a URL into a name that every system takes, and that is neither hidden nor like a flag.
func safeName(segment string) string {
	if decoded, err := url.PathUnescape(segment); err == nil {
		segment = decoded
	}
	name := unsafeInName.ReplaceAllString(norm.NFC.String(strings.ToLower(segment)), "-")
	name = strings.Trim(strings.ToValidUTF8(name[:min(len(name), maxNameLength)], ""), ".-")
	return windowsDevice.ReplaceAllString(cmp.Or(name, "_"), "${1}_$2")
}
