package pgurl

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAURLIsShownWithoutItsPasswords(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://me:s3cret@a.test:1/db?sslmode=disable":       "postgres://me@a.test:1/db?sslmode=disable",
		"postgresql://me:s3@cret@a.test,b.test/db":               "postgresql://me@a.test,b.test/db",
		"postgres:///db?host=/run&pass%77ord=s3&sslpassword=s3&": "postgres:///db?host=/run",
		"postgres://me:s3/cret@a.test/db":                        "",
		"postgres://me:s3?cret@a.test/db":                        "",
		"postgres://me:s3#cret@a.test/db":                        "",
	} {
		if got, err := withoutPasswords(url); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: %q, %v", url, got, err)
		}
	}
}

// Parse connects to nothing.
func TestLibpqsOwnParameters(t *testing.T) {
	for url, want := range map[string]string{
		"a.test/db?sslmode=verify-full&hostaddr=127.0.0.2":            "127.0.0.2:5432=a.test",
		"a.test:1,a.test:1/db?sslmode=verify-full&hostaddr=::1,":      "::1:1=a.test a.test:1=a.test",
		"a.test:1,b.test:2/db?sslmode=allow&hostaddr=,127.0.0.2":      "a.test:1 a.test:1=a.test 127.0.0.2:2 127.0.0.2:2=b.test",
		"/db?host=/run&port=7&sslmode=verify-full&hostaddr=127.0.0.2": "127.0.0.2:7=127.0.0.2",
		"/db?host=/run,a.test&sslmode=disable&keepalives=0":           "/run:5432 a.test:5432",
		"a.test,b.test/db?hostaddr=127.0.0.2":                         "has 1 for 2",
		"a.test/db?hostaddr=b.test":                                   "takes IP addresses",
		"a.test/db?keepalives_idle=soon":                              "keepalives_idle must be",
		"a.test/db?gssencmode=require":                                "no GSSAPI",
		"a.test/db?sslcrl=list.pem":                                   "not support the parameter sslcrl",
		"a.test/db?oauth_client_secret=s3cret":                        "not support",
		"a.test/db?ssl_min_protocol_version=1.3":                      "TLSv1.3",
	} {
		address, err := Parse("postgres://me:s3cret@" + url)
		if err != nil {
			if !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
				t.Errorf("%s: got %v, want %q", url, err, want)
			}
			continue
		}
		var got []string
		for _, way := range slices.Concat(address.servers...) {
			text := fmt.Sprint(way.Host, ":", way.Port)
			if way.TLSConfig != nil {
				text += "=" + way.TLSConfig.ServerName
			}
			got = append(got, text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
	address, err := Parse("postgres://a.test/db?sslmode=require&ssl_min_protocol_version=TLSv1.3")
	if err != nil || address.servers[0][0].TLSConfig.MinVersion != tls.VersionTLS13 {
		t.Errorf("the lowest version of TLS is not set: %v", err)
	}
}
