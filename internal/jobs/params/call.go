// Package params reads the parameters of a request to the job server.
package params

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/text/units"
)

// MaxBytes limits the total size of the parameters in a call's body, not counting an upload.
const MaxBytes = 1 << 20

// Call is an HTTP request with its parameters. A parameter in the body replaces one of the same name in the query.
type Call struct {
	*http.Request
	Params url.Values
	// Upload holds the parameter "egg". It is nil unless the endpoint takes an upload and the request has one.
	Upload *os.File
	// UploadName is the name that the file had where it came from, if that is known.
	UploadName string
	// Err is the error for the first parameter that was missing or invalid.
	Err error
	// Problems says, by name, what is wrong with each parameter that is invalid.
	Problems map[string]string
}

// Read parses the parameters. If newUploadFile is not nil, the parameter "egg" goes to the file that
// it returns, and may have up to limit bytes.
func (c *Call) Read(w http.ResponseWriter, newUploadFile func() (*os.File, error), limit int64) error {
	c.Params, c.Problems = parseQuery(c.URL.RawQuery), map[string]string{}
	c.Body = http.MaxBytesReader(w, c.Body, limit+MaxBytes)
	body, left := url.Values{}, int64(MaxBytes)
	addParam := func(name string, value io.Reader) (err error) {
		if name == "egg" && newUploadFile != nil {
			return c.receiveUpload(newUploadFile, value, limit)
		}
		data, err := io.ReadAll(io.LimitReader(value, left+1))
		left -= int64(len(name) + len(data) + 1)
		if left < 0 {
			return &http.MaxBytesError{Limit: MaxBytes}
		}
		body.Add(name, string(data))
		return err
	}
	var err error
	switch kind, _, _ := mime.ParseMediaType(c.Header.Get("Content-Type")); kind {
	case "multipart/form-data":
		err = c.readParts(addParam)
	case "application/x-www-form-urlencoded":
		var data []byte
		data, err = io.ReadAll(c.Body)
		for name, values := range parseQuery(string(data)) {
			for _, value := range values {
				err = cmp.Or(err, addParam(name, strings.NewReader(value)))
			}
		}
	}
	maps.Copy(c.Params, body)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge
	} else if err != nil {
		return job.InputErrorf("the request could not be read: %v", err)
	}
	for name, values := range c.Params {
		if text := name + strings.Join(values, ""); !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return job.InputErrorf("%s is invalid: it is not UTF-8 text", strings.ToValidUTF8(name, "?"))
		}
	}
	return nil
}

// parseQuery is as lenient as Scrapyd: a semicolon or a stray percent sign is just text.
func parseQuery(query string) url.Values {
	values := url.Values{}
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" {
			values.Add(unescape(name), unescape(value))
		}
	}
	return values
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return strings.ReplaceAll(text, "+", " ")
}

func (c *Call) readParts(take func(string, io.Reader) error) error {
	parts, err := c.MultipartReader()
	for err == nil {
		part, nextErr := parts.NextPart()
		err = nextErr
		if err == nil {
			c.UploadName = cmp.Or(c.UploadName, part.FileName())
			err = take(part.FormName(), part)
		}
	}
	if err == io.EOF { //nolint:errorlint // an error that wraps io.EOF means a truncated body
		return nil
	}
	return err
}

func (c *Call) receiveUpload(newUploadFile func() (*os.File, error), content io.Reader, limit int64) (err error) {
	if c.Upload != nil {
		return nil
	}
	if c.Upload, err = newUploadFile(); err != nil {
		return err
	}
	size, err := io.Copy(c.Upload, content)
	if size > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	return err
}

// Close removes the upload.
func (c *Call) Close() {
	if c.Upload != nil {
		_, _ = c.Upload.Close(), os.Remove(c.Upload.Name()) // the server's next start removes any leftover
	}
}

// Fail notes an error in the input, unless there is an earlier one.
func (c *Call) Fail(format string, args ...any) {
	c.Err = cmp.Or(c.Err, job.InputErrorf(format, args...))
}

// Reject notes that a parameter is invalid.
func (c *Call) Reject(name string, err error) {
	c.Fail("%s is invalid: %v", name, err)
	c.Problems[name] = cmp.Or(c.Problems[name], err.Error())
}

// Required returns a parameter, and fails the call if the parameter is absent. An empty value is allowed.
func (c *Call) Required(name string) string {
	if !c.Params.Has(name) {
		c.Fail("'%s' parameter is required", name)
	}
	return c.Params.Get(name)
}

// Optional parses a parameter, and fails the call if it is invalid. An absent or empty parameter gives the zero value.
func Optional[T any](c *Call, name string, parse func(string) (T, error)) (value T) {
	if text := strings.TrimSpace(c.Params.Get(name)); text != "" {
		var err error
		if value, err = parse(text); err != nil {
			c.Reject(name, err)
		}
	}
	return value
}

// Filter adds to f the conditions that the parameters give.
func (c *Call) Filter(f *job.Filter) {
	for _, condition := range job.Conditions {
		for _, value := range c.Values(condition.Name) {
			if err := f.Add(condition, value); err != nil {
				c.Reject(condition.Name, err)
			}
		}
	}
}

// Values returns the values of a parameter that are not empty.
func (c *Call) Values(name string) []string {
	return slices.DeleteFunc(slices.Clone(c.Params[name]), func(v string) bool { return v == "" })
}

// SpecOptions reads the parts of a job's spec that the API and the dashboard's form have under the same names.
func (c *Call) SpecOptions() job.Spec {
	return job.Spec{
		Priority: Optional(c, "priority", job.ParsePriority),
		MaxTime:  Optional(c, "_max_time", units.ParseDuration),
		Crawl:    Optional(c, "_crawl", func(name string) (string, error) { return name, crawl.CheckName(name) }),
		Args:     map[string]string{},
		Settings: map[string]string{},
	}
}
