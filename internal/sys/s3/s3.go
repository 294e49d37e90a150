// Package s3 is a client for S3-compatible storage. It reads the same settings as AWS's own tools: AWS's SDK finds the
// credentials, and minio-go, which knows the habits of other makers' servers, sends the requests.
package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// Scheme starts the URL of an object.
const Scheme = "s3://"

const (
	// partSize is the smallest part of a multipart upload, and is held in memory. Put uses larger parts for an object of
	// more than about 140 GiB.
	partSize = 16 << 20
	// markKey is the metadata key of an object's mark, a string by which dogged recognises the objects that it has stored.
	markKey = "Dogged"
)

// Config holds the settings that do not come from the environment. Both may be empty.
type Config struct {
	// Endpoint is the server's URL. By default it comes from the environment or the profile, and else is AWS.
	Endpoint string
	// CABundle is a PEM file of certificates to trust, besides the system's and those of AWS_CA_BUNDLE.
	CABundle string
}

// Client talks to one S3 endpoint. It is safe for concurrent use.
type Client struct {
	endpoint  *url.URL
	identity  *identity
	transport *http.Transport
	// configured signs for the region that the environment names or, if it names none, asks each bucket for its region.
	configured *minio.Client
	// redirected has a *minio.Client for each bucket that turned out to be in another region.
	redirected sync.Map
}

// Split returns the bucket and the key, which may be empty, of an s3:// URL. Its errors quote no credentials.
func Split(location string) (bucket, key string, err error) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(location, Scheme), "/")
	// A secret key may have a slash, which moves the @ into the key. A colon alone proves nothing, since Ceph names a
	// bucket TENANT:BUCKET.
	beforeColon, _, hasColon := strings.Cut(bucket, ":")
	if strings.Contains(bucket, "@") || hasColon && strings.Contains(key, "@") {
		return "", "", errors.New("an s3:// URL takes no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	if s3utils.CheckValidBucketName(bucket) != nil {
		if hasColon {
			bucket = beforeColon + ":…"
		}
		return "", "", fmt.Errorf("%q is not a bucket's name; write s3://BUCKET/KEY, and give a server with --s3-endpoint", bucket)
	}
	return bucket, key, nil
}

// NewClient reads AWS's settings and returns a client, without sending anything.
func NewClient(config Config) (*Client, error) {
	settings, err := loadSettings(config.CABundle)
	if err != nil {
		return nil, err
	}
	fromEnv := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	u, err := url.Parse(cmp.Or(config.Endpoint, fromEnv, settings.profileEndpoint(), "https://s3.amazonaws.com"))
	isHTTP := err == nil && (u.Scheme == "http" || u.Scheme == "https")
	if !isHTTP || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/") != "" {
		return nil, errors.New("an S3 endpoint is written https://host[:port], with no path or credentials")
	}
	c := &Client{endpoint: u, identity: newIdentity(settings, u.Hostname())}
	if c.transport, err = minio.DefaultTransport(u.Scheme == "https"); err != nil {
		return nil, err
	}
	c.transport.DialContext = dial
	c.transport.TLSClientConfig = &tls.Config{RootCAs: settings.roots}
	c.configured, err = c.forRegion(settings.env.Region)
	return c, err
}

func (c *Client) forRegion(region string) (*minio.Client, error) {
	return minio.New(c.endpoint.Host, &minio.Options{
		Creds: credentials.New(c.identity), Secure: c.endpoint.Scheme == "https", Transport: c.transport,
		Region: region, MaxRetries: 2,
	})
}

// Endpoint is the server's name and port.
func (c *Client) Endpoint() string { return c.configured.EndpointURL().Host }

// Close closes the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Mark returns the mark that was given to Put for an object. The mark is empty if dogged did not store the object.
func (c *Client) Mark(ctx context.Context, location string) (mark string, exists bool, err error) {
	mark, err = c.call(ctx, location, func(client *minio.Client, bucket, key string) (string, error) {
		info, err := client.StatObject(ctx, bucket, key, minio.StatObjectOptions{})
		if status := minio.ToErrorResponse(err).StatusCode; status/100 == 3 || isRefusal(status) {
			err = cmp.Or(causeOfRefusal(ctx, client, bucket, key, status), err)
		}
		return info.UserMetadata[markKey], err
	})
	if response, _ := errors.AsType[minio.ErrorResponse](err); response.Code == minio.NoSuchKey {
		return "", false, nil
	}
	return mark, err == nil, err
}

// causeOfRefusal repeats a HEAD as a GET, because the reply to a HEAD has no body to give the cause in. It returns nil
// unless the GET fails with the same status.
func causeOfRefusal(ctx context.Context, client *minio.Client, bucket, key string, status int) error {
	body, _, _, err := minio.Core{Client: client}.GetObject(ctx, bucket, key, minio.GetObjectOptions{})
	if err == nil {
		_ = body.Close()
	}
	if minio.ToErrorResponse(err).StatusCode != status {
		return nil
	}
	return err
}

// Put stores an object, which appears whole or not at all.
func (c *Client) Put(ctx context.Context, location string, body io.ReaderAt, size int64, contentType, mark string) error {
	_, err := c.call(ctx, location, func(client *minio.Client, bucket, key string) (string, error) {
		_, err := client.PutObject(ctx, bucket, key, io.NewSectionReader(body, 0, size), size, minio.PutObjectOptions{
			ContentType: contentType, UserMetadata: map[string]string{markKey: mark}, NumThreads: 1,
			PartSize: uint64(max(partSize, size/9000)), // S3 allows at most 10,000 parts
			// Object Lock requires a checksum of each object and part. Content-MD5 is the one that every server knows.
			SendContentMd5: true,
			// The signature covers that checksum. Over plain HTTP, minio-go would also sign each chunk, with a reader that
			// is not safe to close while it is read, as happens when a server answers early with another region.
			DisableContentSha256: true,
		})
		return "", err
	})
	return err
}

// operation is a call of minio-go on one object. It returns the object's mark, if it reads that.
type operation func(client *minio.Client, bucket, key string) (mark string, _ error)

// call carries out an operation and explains its error. It returns as soon as ctx ends, though minio-go may then spend up
// to a minute on aborting a multipart upload.
func (c *Client) call(ctx context.Context, location string, do operation) (string, error) {
	bucket, key, err := Split(location)
	if err != nil {
		return "", err
	}
	type result struct {
		mark string
		err  error
	}
	done := make(chan result, 1)
	go func() {
		mark, err := c.inBucketRegion(bucket, key, do)
		done <- result{mark, err}
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case r := <-done:
		err := explain(r.err, c.identity)
		if isRefusal(minio.ToErrorResponse(r.err).StatusCode) {
			c.identity.refresh()
		}
		return r.mark, err
	}
}

var regionName = regexp.MustCompile(`^[\w-]{1,64}$`)

// inBucketRegion carries out an operation. If the server answers that the bucket is in another region, it repeats the
// operation there, and remembers the region.
func (c *Client) inBucketRegion(bucket, key string, do operation) (string, error) {
	client := c.configured
	if known, ok := c.redirected.Load(bucket); ok {
		client = known.(*minio.Client)
	}
	mark, err := do(client, bucket, key)
	response := minio.ToErrorResponse(err)
	if response.StatusCode/100 != 3 && response.StatusCode != http.StatusBadRequest || !regionName.MatchString(response.Region) {
		return mark, err
	}
	if client, err = c.forRegion(response.Region); err != nil {
		return "", err
	}
	c.redirected.Store(bucket, client)
	return do(client, bucket, key)
}
