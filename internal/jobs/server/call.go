package server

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

	"github.com/dogged-crawler/dogged/internal/jobs/job"
)

// maxParamBytes limits the total size of the parameters in a call's body, not counting an upload.
const maxParamBytes = 1 << 20

// call is an HTTP request with its parameters. A parameter in the body replaces one of the same name in the query.
type call struct {
	*http.Request
	params url.Values
	// upload holds the parameter "egg". It is nil unless the endpoint takes an upload and the request has one.
	upload *os.File
	// err is the error for the first parameter that was missing or invalid.
	err error
}

// read parses the parameters. If newUploadFile is not nil, the parameter "egg" goes to the file that
// it returns, and may have up to limit bytes.
func (c *call) read(w http.ResponseWriter, newUploadFile func() (*os.File, error), limit int64) error {
	c.params = parseQuery(c.URL.RawQuery)
	c.Body = http.MaxBytesReader(w, c.Body, limit+maxParamBytes)
	body, left := url.Values{}, int64(maxParamBytes)
	addParam := func(name string, value io.Reader) (err error) {
		if name == "egg" && newUploadFile != nil {
			return c.receiveUpload(newUploadFile, value, limit)
		}
		data, err := io.ReadAll(io.LimitReader(value, left+1))
		left -= int64(len(name) + len(data) + 1)
		if left < 0 {
			return &http.MaxBytesError{Limit: maxParamBytes}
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
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge
	} else if err != nil {
		return job.InputErrorf("the request could not be read: %v", err)
	}
	maps.Copy(c.params, body)
	for name, values := range c.params {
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

func (c *call) readParts(take func(string, io.Reader) error) error {
	parts, err := c.MultipartReader()
	for err == nil {
		part, nextErr := parts.NextPart()
		err = nextErr
		if err == nil {
			err = take(part.FormName(), part)
		}
	}
	if err == io.EOF { //nolint:errorlint // an error that wraps io.EOF means a truncated body
		return nil
	}
	return err
}

func (c *call) receiveUpload(newUploadFile func() (*os.File, error), content io.Reader, limit int64) (err error) {
	if c.upload != nil {
		return nil
	}
	if c.upload, err = newUploadFile(); err != nil {
		return err
	}
	size, err := io.Copy(c.upload, content)
	if size > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	return err
}

func (c *call) close() {
	if c.upload != nil {
		_, _ = c.upload.Close(), os.Remove(c.upload.Name()) // the server's next start removes any leftover
	}
}

func (c *call) fail(format string, args ...any) {
	c.err = cmp.Or(c.err, job.InputErrorf(format, args...))
}

// required returns a parameter, and fails the call if the parameter is absent. An empty value is allowed.
func (c *call) required(name string) string {
	if !c.params.Has(name) {
		c.fail("'%s' parameter is required", name)
	}
	return c.params.Get(name)
}

// optional parses a parameter, and fails the call if it is invalid. An absent or empty parameter gives the zero value.
func optional[T any](c *call, name string, parse func(string) (T, error)) (value T) {
	if text := strings.TrimSpace(c.params.Get(name)); text != "" {
		var err error
		if value, err = parse(text); err != nil {
			c.fail("%s is invalid: %v", name, err)
		}
	}
	return value
}

// filter adds to f the conditions that the parameters give.
func (c *call) filter(f *job.Filter) {
	for _, condition := range job.Conditions {
		for _, value := range slices.DeleteFunc(c.params[condition.Name], func(v string) bool { return v == "" }) {
			if err := f.Add(condition, value); err != nil {
				c.fail("%s is invalid: %v", condition.Name, err)
			}
		}
	}
}
