package feed

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// contentField is the field that is the text of a page's file. The others are its front matter.
const contentField = "content"

// stamp is the last line of a file's front matter. It has the id of the item, and a checksum of the rest of the file.
type stamp struct{ id, sum string }

var stampLine = regexp.MustCompile(`\n_dogged: ([0-9a-f]{12})-([0-9a-f]{16})\r?\n`)

func itemID(r *crawl.Record) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(r.Type+"\x00"+r.Key)))
}

func checksum(parts ...[]byte) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(slices.Concat(parts...)))
}

// pageFile returns the file for a record, or nil if it has no content. By default the file has nothing that differs from
// window to window, so that it changes only when the page does.
func (o outputOptions) pageFile(r *crawl.Record) (file []byte, sum string) {
	content, fields := gjson.GetBytes(r.Fields, contentField), r.Fields
	if content.Type != gjson.String || r.Change == crawl.Removed {
		return nil, ""
	}
	if len(o.Fields) > 0 {
		fields = appendSelected(nil, appendWithMeta(nil, r), o.Fields)
	}
	head := []byte("---")
	if len(o.Fields) == 0 && !o.NoMeta && !gjson.GetBytes(fields, "url").Exists() {
		head = appendYAML(head, "_url", rawjson.AppendString(nil, r.URL))
	}
	rawjson.EachField(fields, func(name string, value gjson.Result) {
		if name != contentField {
			head = appendYAML(head, name, []byte(value.Raw))
		}
	})
	body := []byte("---\n\n" + content.Str + "\n")
	sum = checksum(head, body)
	return slices.Concat(head, []byte("\n_dogged: "+itemID(r)+"-"+sum+"\n"), body), sum
}

var (
	plainKey = regexp.MustCompile(`^[a-zA-Z_]\w*$`)
	// YAML reads these keys as booleans or null unless they are quoted. A field named _dogged must not pass for the stamp.
	specialKey = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null|_dogged)$`)
	// JSON may have these characters in a string as they are, and YAML may not.
	notInYAML = regexp.MustCompile(`[\x7f-\x{9f}\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]`)
)

// appendYAML appends a line of front matter. The value stays JSON, which YAML reads, so no text can become anything else.
func appendYAML(out []byte, name string, value []byte) []byte {
	key := []byte(name)
	if !plainKey.MatchString(name) || specialKey.MatchString(name) {
		key = rawjson.AppendString(nil, name)
	}
	return append(out, notInYAML.ReplaceAllFunc(fmt.Appendf(nil, "\n%s: %s", key, value), func(c []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, bytes.Runes(c)[0])
	})...)
}

// foundFile is what there is at a path of a corpus. Its stamp is empty unless dogged wrote it.
type foundFile struct {
	path string
	stamp
	exists, isEdited bool
}

func inspectFile(path string) (foundFile, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return foundFile{path: path}, nil
	}
	found := foundFile{path: path, exists: true}
	if err != nil || !info.Mode().IsRegular() {
		return found, err
	}
	file, err := os.ReadFile(path)
	if at := stampLine.FindSubmatchIndex(file); at != nil {
		found.stamp = stamp{string(file[at[2]:at[3]]), string(file[at[4]:at[5]])}
		found.isEdited = found.sum != checksum(file[:at[0]], file[at[1]:])
	}
	return found, err
}
