package pgurl

import "testing"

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
