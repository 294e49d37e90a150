//go:build unix

package main

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

const s3Key, s3Secret = "test-key", "test-s3cret"

// seaweed is the SeaweedFS server that all the tests share as their S3. TestMain stops it.
var seaweed struct {
	once     sync.Once
	command  *exec.Cmd
	endpoint string
	client   *minio.Client
	err      error
}

func stopSeaweed() {
	if seaweed.command != nil {
		_ = seaweed.command.Process.Kill()
		_ = seaweed.command.Wait()
	}
}

func startSeaweed() error {
	dir := filepath.Join(bin, "seaweed")
	config := fmt.Sprintf(`{"identities":[{"name":"test","credentials":[{"accessKey":%q,"secretKey":%q}],"actions":["Admin","Read","Write","List"]}]}`, s3Key, s3Secret)
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(dir+"/s3.json", []byte(config), 0o600)); err != nil {
		return err
	}
	args := []string{
		"-logdir=" + dir, "server", "-s3", "-dir=" + dir, "-s3.config=" + dir + "/s3.json", "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.electionTimeout=1s", "-master.volumeSizeLimitMB=64", "-volume.max=100",
		"-volume.minFreeSpace=0", "-s3.port.iceberg=0",
		"-filer.localSocket=" + dir + "/f.sock", "-s3.localSocket=" + dir + "/s.sock",
	}
	var reserved []net.Listener
	for name := range strings.FieldsSeq("master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc s3.port.grpc s3.port") {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		reserved = append(reserved, l)
		seaweed.endpoint = l.Addr().String()
		args = append(args, fmt.Sprintf("-%s=%d", name, l.Addr().(*net.TCPAddr).Port))
	}
	for _, l := range reserved {
		_ = l.Close()
	}
	command := exec.Command("weed", args...)
	command.Dir, command.Env = dir, []string{"HOME=" + dir}
	if err := command.Start(); err != nil {
		return err
	}
	seaweed.command = command
	var err error
	seaweed.client, err = minio.New(seaweed.endpoint, &minio.Options{
		Creds: credentials.NewStaticV4(s3Key, s3Secret, ""), Region: "us-east-1", MaxRetries: 1,
	})
	if err != nil {
		return err
	}
	// The only sign that SeaweedFS is ready is that an upload succeeds.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for range time.Tick(200 * time.Millisecond) {
		_ = seaweed.client.MakeBucket(ctx, "test", minio.MakeBucketOptions{})
		_, err = seaweed.client.PutObject(ctx, "test", "ready", strings.NewReader("x"), 1, minio.PutObjectOptions{})
		if err == nil || ctx.Err() != nil {
			break
		}
	}
	return err
}

// bucket gives the user's commands S3 credentials and an endpoint, and returns an s3:// prefix that no other test uses.
func (u *user) bucket() string {
	u.Helper()
	need.Program(u.T, "weed")
	seaweed.once.Do(func() { seaweed.err = startSeaweed() })
	u.must(seaweed.err)
	u.env = []string{
		"AWS_ACCESS_KEY_ID=" + s3Key, "AWS_SECRET_ACCESS_KEY=" + s3Secret, "AWS_ENDPOINT_URL=http://" + seaweed.endpoint,
		// The keys come first in AWS's chain. Should they ever not, its other sources are on loopback too.
		"AWS_EC2_METADATA_SERVICE_ENDPOINT=http://" + seaweed.endpoint,
		"AWS_CONTAINER_CREDENTIALS_FULL_URI=http://" + seaweed.endpoint,
	}
	return "s3://test/" + rand.Text() + "/"
}

// downloadObjects copies the objects under a prefix into a subfolder of the user's folder.
func (u user) downloadObjects(prefix, folder string) {
	u.Helper()
	prefix = strings.TrimPrefix(prefix, "s3://test/")
	under := minio.ListObjectsOptions{Prefix: prefix, Recursive: true}
	for object := range seaweed.client.ListObjects(u.Context(), "test", under) {
		u.must(object.Err)
		path := filepath.Join(u.dir, folder, strings.TrimPrefix(object.Key, prefix))
		u.must(seaweed.client.FGetObject(u.Context(), "test", object.Key, path, minio.GetObjectOptions{}))
	}
}

func TestSomeoneElsesObjectIsLeftAlone(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	prefix := u.bucket()
	for _, name := range []string{"out.jsonl", "000001.jsonl"} {
		_, err := seaweed.client.PutObject(t.Context(), "test", prefix[len("s3://test/"):]+name,
			strings.NewReader("mine"), 4, minio.PutObjectOptions{})
		u.must(err)
	}
	args := crawlSuppliers(u.site(testsite.Config{Suppliers: 20}), "-o", prefix+"out.jsonl", "-o", prefix+"{batch}.jsonl")
	u.wantText(u.run(1, args...), "out.jsonl already exists", "000001.jsonl already exists", "--overwrite")
	u.downloadObjects(prefix, "before")
	if string(u.read("before/out.jsonl"))+string(u.read("before/000001.jsonl")) != "minemine" {
		t.Error("an object was changed")
	}
	u.run(0, append(args, "--overwrite")...)
	u.run(0, args...)
	u.run(0, "dogged", "export", "-o", prefix+"export.jsonl")
	u.downloadObjects(prefix, "after")
	for _, name := range []string{"out.jsonl", "000001.jsonl", "export.jsonl"} {
		u.wantDistinct("after/"+name, "id", 20)
	}
}

func TestACABundleIsTrustedByEveryDestination(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	prefix := u.bucket()
	toSeaweed := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: seaweed.endpoint})
	var calls atomic.Int64
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/hook":
			calls.Add(1)
		case "/", "/robots.txt":
			fmt.Fprint(w, `<html><a href="big.bin">`)
		case "/big.bin":
			_, _ = w.Write(make([]byte, 17<<20)) // enough for a multipart upload
		default:
			toSeaweed.ServeHTTP(w, r)
		}
	}))
	defer secure.Close()
	u.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	u.write("s.yaml", "{name: s, start: '"+secure.URL+"', pages: {start: {download: a}}}")
	common := []string{"--ca-bundle", "ca.pem", "--s3-endpoint", secure.URL, "-o", secure.URL + "/hook", "-o"}
	u.run(0, slices.Concat([]string{"dogged", "crawl", "s.yaml", "--files", prefix}, common, []string{prefix + "out.jsonl"})...)
	u.run(0, slices.Concat([]string{"dogged", "export"}, common, []string{prefix + "export.jsonl"})...)
	u.downloadObjects(prefix, "s3")
	u.wantDistinct("s3/export.jsonl", "path", 1)
	if size := len(u.read("s3/" + u.column("s3/out.jsonl", "path")[0])); size != 17<<20 || calls.Load() != 2 {
		t.Errorf("the file has %d bytes, and the webhook had %d calls", size, calls.Load())
	}
}
