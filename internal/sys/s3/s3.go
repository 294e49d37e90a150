// Package s3 is a client for S3-compatible storage. It reads the same settings as AWS's own tools.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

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
	// idleTimeout is how long a connection may go without sending or receiving a byte.
	idleTimeout = 30 * time.Second
	// markKey is the metadata key of an object's mark, a string by which dogged recognises the objects that it has stored.
	markKey = "Dogged"
)

// Client talks to one S3 endpoint. It is safe for concurrent use.
type Client struct {
	client    *minio.Client
	transport *http.Transport
}

// Split returns the bucket and the key, which may be empty, of an s3:// URL.
func Split(location string) (bucket, key string, err error) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(location, Scheme), "/")
	if strings.Contains(bucket, "@") {
		return "", "", errors.New("an s3:// URL takes no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	if s3utils.CheckValidBucketName(bucket) != nil {
		return "", "",
			fmt.Errorf("%q is not a bucket's name; write s3://BUCKET/KEY, and give a server with --s3-endpoint", bucket)
	}
	return bucket, key, nil
}

// New returns a client, without sending anything. If endpoint is empty, it comes from the environment, and defaults to AWS.
func New(endpoint string) (*Client, error) {
	const aws = "https://s3.amazonaws.com"
	endpoint = cmp.Or(endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), aws)
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" ||
		u.Host == "" || u.User != nil || strings.Trim(u.Path, "/") != "" {
		return nil, errors.New("an S3 endpoint is written https://host[:port], with no path or credentials")
	}
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	// An instance role's credentials work only at AWS, so the metadata service is not asked for any other endpoint.
	if strings.HasSuffix(u.Hostname(), ".amazonaws.com") && !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		providers = append(providers, &credentials.IAM{Client: &http.Client{Timeout: 5 * time.Second}})
	}
	c := &Client{}
	if c.transport, err = minio.DefaultTransport(u.Scheme == "https"); err != nil {
		return nil, err
	}
	c.transport.DialContext = dial
	c.client, err = minio.New(u.Host, &minio.Options{
		Creds: credentials.NewChainCredentials(providers), Secure: u.Scheme == "https", Transport: c.transport,
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")), MaxRetries: 2,
	})
	return c, err
}

// Endpoint is the server's name and port.
func (c *Client) Endpoint() string { return c.client.EndpointURL().Host }

// Close closes the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Mark returns the mark that was given to Put for an object. The mark is empty if dogged did not store the object.
func (c *Client) Mark(ctx context.Context, location string) (mark string, exists bool, err error) {
	bucket, key, err := Split(location)
	if err != nil {
		return "", false, err
	}
	info, err := c.client.StatObject(ctx, bucket, key, minio.StatObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return "", false, nil
	}
	return info.UserMetadata[markKey], err == nil, withHint(err)
}

// Put stores an object, which appears whole or not at all.
func (c *Client) Put(ctx context.Context, location string, body io.Reader, size int64, contentType, mark string) error {
	bucket, key, err := Split(location)
	if err != nil {
		return err
	}
	_, err = c.client.PutObject(ctx, bucket, key, body, size, minio.PutObjectOptions{
		ContentType: contentType, UserMetadata: map[string]string{markKey: mark}, NumThreads: 1,
		PartSize: uint64(max(partSize, size/9000)), // S3 allows at most 10,000 parts
	})
	return withHint(err)
}

func withHint(err error) error {
	switch response := minio.ToErrorResponse(err); {
	case response.Code == minio.NoSuchBucket:
		return fmt.Errorf("%w; create the bucket", err)
	case response.StatusCode == http.StatusForbidden:
		return fmt.Errorf("%w; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and that they may get, list and put objects",
			err)
	}
	return err
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return idleTimeoutConn{conn}, nil
}

// idleTimeoutConn fails after idleTimeout without traffic. An upload may take any length of time, so it has no overall
// timeout.
type idleTimeoutConn struct{ net.Conn }

func (c idleTimeoutConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(idleTimeout)) // on a closed connection, the write fails too
	return c.Conn.Write(p)
}

func (c idleTimeoutConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	_ = c.SetDeadline(time.Now().Add(idleTimeout))
	return n, err
}
