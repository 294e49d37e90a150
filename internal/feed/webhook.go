package feed

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/sys/cabundle"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// webhook posts batches. It cannot ask the receiver what has arrived, so it may post a batch twice, with the same
// idempotency key and the same body.
type webhook struct {
	*base
	client http.Client
	bearer string
}

func (w *webhook) open() error {
	roots, err := cabundle.Roots(w.config.CABundle)
	if err != nil {
		return &crawl.UsageError{Err: err}
	}
	w.client = http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute,
			TLSClientConfig: &tls.Config{RootCAs: roots},
		},
		Timeout: 30 * time.Second,
		// Following a redirect could turn the POST into a GET, whose 200 would be mistaken for a delivery.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	w.bearer = os.Getenv(w.spec.tokenEnv)
	if w.spec.tokenEnv != "" && w.bearer == "" {
		return crawl.Usagef("feed %s: the environment variable that token_env names is not set; set it", w.spec)
	}
	return nil
}

func (w *webhook) release()                                              { w.client.CloseIdleConnections() }
func (*webhook) publish(string) error                                    { return nil }
func (*webhook) inspect(string, int64, ...digest) (documentState, error) { return documentAbsent, nil }

func (w *webhook) stage(_ string, _ int64, write func(io.Writer) error) error {
	return w.spool(write, w.post)
}

func (w *webhook) post(body *io.SectionReader) error {
	ctx, done := w.config.untilStopped(0)
	defer done()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.spec.target, body)
	if err != nil {
		return sendError(err)
	}
	request.ContentLength = body.Size()
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(body, 0, body.Size())), nil }
	request.Header.Set("User-Agent", "dogged")
	request.Header.Set("Content-Type", w.contentType())
	request.Header.Set("Idempotency-Key", fmt.Sprint(w.Token, "-", w.Batch+1))
	if w.bearer != "" {
		request.Header.Set("Authorization", "Bearer "+w.bearer)
	}
	response, err := w.client.Do(request)
	if err != nil {
		return sendError(err)
	}
	defer response.Body.Close()
	// Reading the body also lets the connection be reused. The status stands even if the body is cut.
	reply, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	if response.StatusCode/100 == 2 {
		return nil
	}
	return refusalError(response, excerpt(string(reply), w.secrets(request.URL)))
}

func sendError(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // a url.Error quotes the URL, which may be a secret
	}
	if errors.As(err, new(x509.UnknownAuthorityError)) {
		err = fmt.Errorf("%w; to trust it, pass --ca-bundle", err)
	}
	return transient(err)
}

func refusalError(response *http.Response, reply string) error {
	text := "it answered " + fetch.StatusText(response.StatusCode)
	if reply != "" {
		text += ": " + reply
	}
	if response.StatusCode == http.StatusRequestEntityTooLarge {
		text += "; add a smaller #batch_items or #batch_size"
	}
	var notBefore time.Time
	if wait := fetch.RetryAfter(response.Header, time.Now()); wait > 0 {
		notBefore = time.Now().Add(wait)
		text += "; it asked for no call before " + human.Clock(notBefore)
	}
	return transientError{errors.New(text), notBefore}
}

// secrets returns the parts of a request that must not be stored or shown, should the reply repeat them. Short pieces of the
// URL are left out, since they are words such as "items" and not tokens.
func (w *webhook) secrets(u *url.URL) []string {
	const shortestToken = 8
	secrets := []string{w.bearer}
	if u.User != nil {
		password, _ := u.User.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
		secrets = append(secrets, basic, cmp.Or(password, u.User.Username()))
	}
	if len(u.RequestURI()) >= shortestToken {
		secrets = append(secrets, u.RequestURI())
	}
	pieces := slices.Concat(strings.Split(u.Path, "/"), strings.Split(u.EscapedPath(), "/"))
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		value := pair[strings.IndexByte(pair, '=')+1:]
		decoded, _ := url.QueryUnescape(value) // on error it is empty
		pieces = append(pieces, value, decoded)
	}
	return append(secrets, slices.DeleteFunc(pieces, func(piece string) bool { return len(piece) < shortestToken })...)
}

// excerpt returns the start of a reply as one printable line, without the secrets.
func excerpt(reply string, secrets []string) string {
	const maxLength = 500
	for _, secret := range secrets {
		if secret != "" {
			reply = strings.ReplaceAll(reply, secret, "***")
		}
	}
	line := []rune(strings.Join(strings.Fields(human.Printable(reply)), " "))
	if len(line) > maxLength {
		return string(line[:maxLength]) + "…"
	}
	return string(line)
}
