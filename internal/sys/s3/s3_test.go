package s3

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for _, c := range []struct{ location, bucket, key, wantErr string }{
		{"s3://bucket", "bucket", "", ""},
		{"s3://bucket/", "bucket", "", ""},
		{"s3://my.bucket/a/b@c d%20.csv?x", "my.bucket", "a/b@c d%20.csv?x", ""},
		{"s3:///key", "", "", "not a bucket's name"},
		{"s3://127.0.0.1/bucket/key", "", "", "--s3-endpoint"},
		{"s3://id:s3cret@bucket/key", "", "", "takes no credentials"},
		{"s3://id:s3cret/more@bucket/key", "", "", "takes no credentials"},
		{"s3://id:s3cret+/a/b@bucket", "", "", "takes no credentials"},
		{"s3://id:s3cret+/key", "", "", "not a bucket's name"},
		{"s3://tenant:bucket/key", "tenant:bucket", "key", ""},
	} {
		bucket, key, err := Split(c.location)
		if bucket != c.bucket || key != c.key || (err != nil) != (c.wantErr != "") ||
			err != nil && (!strings.Contains(err.Error(), c.wantErr) || strings.Contains(err.Error(), "s3cret")) {
			t.Errorf("%s: got %q, %q, %v", c.location, bucket, key, err)
		}
	}
}

// NewClient sends nothing, so no server has to listen on these ports.
func TestTheEndpoint(t *testing.T) {
	newFakeAWS(t)
	t.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:3")
	for _, c := range []struct{ given, forS3, want string }{
		{"https://127.0.0.1:1/", "http://127.0.0.1:2", "127.0.0.1:1"},
		{"", "http://127.0.0.1:2", "127.0.0.1:2"},
		{"", "", "127.0.0.1:3"},
		{given: "127.0.0.1:1"},
		{given: "ftp://127.0.0.1:1"},
		{given: "http://127.0.0.1:1/bucket"},
		{given: "http://id:s3cret@127.0.0.1:1"},
	} {
		t.Setenv("AWS_ENDPOINT_URL_S3", c.forS3)
		client, err := NewClient(Config{Endpoint: c.given})
		if err != nil && (c.want != "" || strings.Contains(err.Error(), "s3cret")) || err == nil && client.Endpoint() != c.want {
			t.Errorf("%+v: got error %v", c, err)
		}
	}
}

func TestAProfilesEndpointGoesWithItsKeys(t *testing.T) {
	f := newFakeAWS(t)
	f.write("config", "[default]\naws_access_key_id = a\naws_secret_access_key = s\nendpoint_url = "+f.URL)
	for _, c := range []struct{ env, want string }{{"", f.URL}, {"AWS_ACCESS_KEY_ID=env AWS_SECRET_ACCESS_KEY=s", ""}} {
		f.setenv(c.env)
		s, err := loadSettings("")
		f.must(err)
		if got := s.profileEndpoint(); got != c.want {
			t.Errorf("with %q, the endpoint is %q", c.env, got)
		}
	}
}

func TestEveryUploadAndPartHasAChecksum(t *testing.T) {
	f := newFakeAWS(t)
	f.setenv("AWS_EC2_METADATA_DISABLED=true")
	client := f.client(Config{})
	for _, size := range []int{0, 5, partSize + 1} {
		f.must(f.put(client, size))
	}
	if _, writers := f.seen(); len(strings.Fields(writers)) != 4 {
		t.Errorf("the bucket took %q, want two objects and two parts", writers)
	}
}

func TestAWrongRegionIsFollowedAndRemembered(t *testing.T) {
	for _, region := range []string{"us-west-2", "ap-south-1"} {
		f := newFakeAWS(t)
		f.setenv("AWS_ACCESS_KEY_ID=env AWS_SECRET_ACCESS_KEY=s AWS_REGION=" + region)
		client := f.client(Config{})
		f.must(f.put(client, 5))
		f.must(f.put(client, 5))
		if _, writers := f.seen(); writers != "env env" || f.wrongRegion != 1 {
			t.Errorf("%s: wrote as %q, after %d requests to the wrong region", region, writers, f.wrongRegion)
		}
		if _, exists, err := f.client(Config{}).Mark(t.Context(), "s3://bucket/none"); exists || err != nil {
			t.Errorf("%s: got %v, %v", region, exists, err)
		}
	}
}

func TestARefusalGivesItsCause(t *testing.T) {
	for key, want := range map[string]string{
		"expired": "ExpiredToken: The cause; renew", "unknown": "InvalidAccessKeyId: The cause; check AWS_ACCESS_KEY_ID",
	} {
		f := newFakeAWS(t)
		f.setenv("AWS_REGION=eu-west-1 AWS_SECRET_ACCESS_KEY=s AWS_ACCESS_KEY_ID=" + key)
		client := f.client(Config{})
		_, _, markErr := client.Mark(t.Context(), "s3://bucket/key")
		for _, err := range []error{markErr, f.put(client, 1)} {
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestACABundleIsTrustedForTheBucketAndForRoles(t *testing.T) {
	f := newFakeAWS(t)
	secure := httptest.NewUnstartedServer(f)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	f.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	f.write("config", profiles)
	f.setenv("AWS_PROFILE=static AWS_ENDPOINT_URL_S3=" + secure.URL + " AWS_ENDPOINT_URL_STS=" + secure.URL + "/sts")
	if err := f.put(f.client(Config{}), 1); !strings.Contains(fmt.Sprint(err), "--ca-bundle") {
		t.Errorf("with no bundle, got %v", err)
	}
	f.setenv("AWS_PROFILE=role")
	f.must(f.put(f.client(Config{CABundle: f.home + "/ca.pem"}), 1))
	f.setenv("AWS_CA_BUNDLE=~/ca.pem")
	f.must(f.put(f.client(Config{}), 1))
}
