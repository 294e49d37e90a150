package s3

import (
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
	} {
		bucket, key, err := Split(c.location)
		if bucket != c.bucket || key != c.key || (err != nil) != (c.wantErr != "") ||
			err != nil && (!strings.Contains(err.Error(), c.wantErr) || strings.Contains(err.Error(), "s3cret")) {
			t.Errorf("%s: got %q, %q, %v", c.location, bucket, key, err)
		}
	}
}

// New sends nothing, so no server has to listen on these ports.
func TestTheEndpoint(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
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
		client, err := New(c.given)
		if err != nil && (c.want != "" || strings.Contains(err.Error(), "s3cret")) || err == nil && client.Endpoint() != c.want {
			t.Errorf("%+v: got error %v", c, err)
		}
	}
}
