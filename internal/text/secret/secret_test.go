package secret

import (
	"strings"
	"testing"
)

func TestIsName(t *testing.T) {
	for want, names := range map[bool]string{
		true: "Authorization Proxy-Authorization X-Authentication X-Authorised oauth Cookie X-Api-Key apikey accessKey " +
			"X-Amz-Security-Token Password passwd DB_PASS dbPass PWD SENTRY_DSN X-Session-Id jwt X-Hub-Signature " +
			"x-vercel-protection-bypass author_token authorToken keyword_secret",
		false: "Accept User-Agent X-Custom-Header url keyword Keywords author authorId passenger compass",
	} {
		for name := range strings.FieldsSeq(names) {
			if IsName(name) != want {
				t.Errorf("IsName(%q) = %v", name, !want)
			}
		}
	}
}

func TestMask(t *testing.T) {
	for given, want := range map[string]string{
		"Password=a":                         "***",
		"session=a":                          "***",
		"DEFAULT_REQUEST_HEADERS={}":         "***",
		"author=me@a.test":                   "me@a.test",
		"PROXY=me:p@a.test:1":                "me:***@a.test:1",
		"proxy=http://a:b@h1,http://c:d@h2":  "http://a:***@h1,http://c:***@h2",
		"out=s3://id:sec/ret@bucket/a":       "s3://id:***@bucket/a",
		"out=s3://id:12/c+d@bucket":          "s3://id:***@bucket",
		"db=postgres://me:1p/w@a.test/x":     "postgres://me:***@a.test/x",
		"url=http://a.test:80/@me":           "http://a.test:80/@me",
		"url=http://[::1]:80/@me":            "http://[::1]:80/@me",
		"url=https://t0ken@a.test/":          "https://***@a.test/",
		"url=http://me:p@ss@a/?u=x@y&key=k#": "http://me:***@a/?u=x@y&key=***#",
	} {
		name, value, _ := strings.Cut(given, "=")
		if got := Mask(name, value); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

func TestMaskURL(t *testing.T) {
	for given, want := range map[string]string{
		"http://me:pw@a.test/@x":  "http://me:xxxxx@a.test/@x",
		"http://t0ken@a.test/":    "http://xxxxx@a.test/",
		"http://me:p/w@a.test/":   "http://me:xxxxx@a.test/",
		"me:pw@a.test":            "me:xxxxx@a.test",
		"mailto:me@a.test":        "mailto:me@a.test",
		"https://a.test/@me?q=@a": "https://a.test/@me?q=@a",
	} {
		if got := MaskURL(given); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}
