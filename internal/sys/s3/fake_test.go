package s3

import (
	"cmp"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// fakeAWS stands for S3 and for every source of credentials, on loopback. Each source gives a key that is named after it.
// The bucket is in eu-west-1, and has Object Lock.
type fakeAWS struct {
	*testing.T
	*httptest.Server
	home string

	mu sync.Mutex
	// failing has the status with which a source refuses.
	failing map[string]int
	// asked lists the sources that were asked, and writers the key that signed each upload or part.
	asked, writers []string
	wrongRegion    int
}

// newFakeAWS also replaces the environment, so that no setting can lead to another server.
func newFakeAWS(t *testing.T) *fakeAWS {
	f := &fakeAWS{T: t, home: t.TempDir(), failing: map[string]int{}}
	f.Server = httptest.NewServer(f)
	t.Cleanup(f.Close)
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	f.setenv("HOME=~ USERPROFILE=~ AWS_CONFIG_FILE=~/config AWS_SHARED_CREDENTIALS_FILE=~/credentials AWS_MAX_ATTEMPTS=1 " +
		"AWS_ENDPOINT_URL=URL AWS_ENDPOINT_URL_S3=URL AWS_ENDPOINT_URL_STS=URL/sts AWS_ENDPOINT_URL_SSO=URL/sso " +
		"AWS_ENDPOINT_URL_SSO_OIDC=URL/oidc AWS_EC2_METADATA_SERVICE_ENDPOINT=URL")
	return f
}

// setenv sets each NAME=VALUE. In a value, ~ stands for the home folder and URL for the server.
func (f *fakeAWS) setenv(pairs string) {
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		f.Setenv(name, strings.NewReplacer("~", f.home, "URL", f.URL).Replace(value))
	}
}

func (f *fakeAWS) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fakeAWS) write(name, content string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(filepath.Join(f.home, name)), 0o700))
	f.must(os.WriteFile(filepath.Join(f.home, name), []byte(content), 0o600))
}

func (f *fakeAWS) client(config Config) *Client {
	f.Helper()
	c, err := NewClient(config)
	f.must(err)
	f.Cleanup(c.Close)
	return c
}

func (f *fakeAWS) put(c *Client, size int) error {
	return c.Put(f.Context(), "s3://bucket/key", strings.NewReader(strings.Repeat("x", size)), int64(size), "text/plain", "m")
}

// seen returns the sources that were asked, each once, and the keys that signed uploads.
func (f *fakeAWS) seen() (asked, writers string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Join(slices.Compact(slices.Clone(f.asked)), " "), strings.Join(f.writers, " ")
}

func (f *fakeAWS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	source := strings.Split(r.URL.Path, "/")[1]
	if source == "bucket" {
		f.serveBucket(w, r)
		return
	}
	source = strings.Replace(source, "latest", "machine", 1)
	f.asked = append(f.asked, source)
	const expiry = "2999-01-01T00:00:00Z"
	switch {
	case f.failing[source] != 0:
		w.WriteHeader(f.failing[source])
		fmt.Fprint(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>not trusted</Message></Error></ErrorResponse>")
	case source == "sts":
		fmt.Fprintf(w, `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%[1]s</AccessKeyId><SessionToken>t</SessionToken>
			<SecretAccessKey>s</SecretAccessKey><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`,
			r.FormValue("Action"), expiry)
	case source == "sso":
		fmt.Fprint(w, `{"roleCredentials":{"accessKeyId":"sso","secretAccessKey":"s","sessionToken":"t","expiration":9000000000000}}`)
	case strings.HasSuffix(r.URL.Path, "/token") || strings.HasSuffix(r.URL.Path, "/security-credentials/"):
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "600")
		fmt.Fprint(w, "word")
	default:
		fmt.Fprintf(w, `{"Code":"Success","AccessKeyId":%q,"SecretAccessKey":"s","Token":"t","Expiration":%q}`, source, expiry)
	}
}

var signature = regexp.MustCompile(`Credential=(\w+)/\d+/([\w-]+)/|$`)

func (f *fakeAWS) serveBucket(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, code, more string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>The cause.</Message>%s</Error>", code, more)
	}
	body, _ := io.ReadAll(r.Body)
	if r.Header.Get("X-Amz-Decoded-Content-Length") != "" {
		body = regexp.MustCompile(`[0-9a-f]+;chunk-signature=\w+\r\n|\r\n`).ReplaceAll(body, nil)
	}
	sum, signed, query := md5.Sum(body), signature.FindStringSubmatch(r.Header.Get("Authorization")), r.URL.Query()
	key, region := cmp.Or(signed[1], "nobody"), signed[2]
	switch {
	case key == "expired":
		refuse(http.StatusBadRequest, "ExpiredToken", "")
	case key == "unknown":
		refuse(http.StatusForbidden, "InvalidAccessKeyId", "")
	case query.Has("location"):
		fmt.Fprint(w, "<LocationConstraint>eu-west-1</LocationConstraint>")
	case region == "us-west-2": // as AWS answers at another region's endpoint
		f.wrongRegion++
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
		refuse(http.StatusMovedPermanently, "PermanentRedirect", "")
	case region != "" && region != "eu-west-1": // as a server with one endpoint answers
		f.wrongRegion++
		refuse(http.StatusBadRequest, "AuthorizationHeaderMalformed", "<Region>eu-west-1</Region>")
	case query.Has("uploads"):
		fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
	case r.Method == http.MethodPost:
		fmt.Fprint(w, "<CompleteMultipartUploadResult><Bucket>bucket</Bucket></CompleteMultipartUploadResult>")
	case r.Method != http.MethodPut:
		refuse(http.StatusNotFound, "NoSuchKey", "")
	case r.Header.Get("Content-Md5") != base64.StdEncoding.EncodeToString(sum[:]):
		refuse(http.StatusBadRequest, "InvalidRequest", "")
	default:
		f.writers = append(f.writers, key)
		w.Header().Set("ETag", `"e"`)
	}
}
