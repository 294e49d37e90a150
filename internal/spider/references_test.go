package spider

import (
	"testing"

	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch/login"
	"github.com/dogged-crawler/dogged/internal/options"
)

func TestCheckReferences(t *testing.T) {
	for _, c := range []struct{ text, ifStored, ifNotStored string }{
		{"$5 {city} ${city}", "", ""},
		{"${city} ${ctiy}", `did you mean "city"`, `did you mean "city"`},
		{"Bearer ${env:TOKEN}", "${env:TOKEN} would be stored", ""},
	} {
		wantError(t, CheckReferences(c.text, []string{"city"}), c.ifStored)
		wantError(t, CheckSecretReferences(c.text, []string{"city"}), c.ifNotStored)
	}
}

func TestExpandSecrets(t *testing.T) {
	t.Setenv("SPIDER_TOKEN", "s3${user}")
	withValues := func(token, user, note string) options.Options {
		return options.Options{
			Headers: stringMap{"X-Token": "Bearer " + token, "X-User": user, "X-Note": note},
			Proxy:   "http://" + user + ":" + token + "@proxy.test",
			Hosts:   map[string]options.Host{"*.a.test": {Auth: user + ":" + token, Headers: stringMap{"X-Key": token}}},
		}
	}
	given := withValues("${env:SPIDER_TOKEN}", "${user}", "${note}")
	got, secretHeaders, err := ExpandSecrets(given, stringMap{"user": "ada", "note": "${env:SPIDER_TOKEN}"})
	wantError(t, err, "")
	// Values are not expanded again, so an argument cannot read the environment.
	equal(t, "options", got, withValues("s3${user}", "ada", "${env:SPIDER_TOKEN}"))
	equal(t, "secret headers", secretHeaders, []string{"X-Token"})
	equal(t, "the given options", given, withValues("${env:SPIDER_TOKEN}", "${user}", "${note}"))

	for want, o := range map[string]options.Options{
		"the environment variable SPIDER_UNSET is needed": {Proxy: "${env:SPIDER_UNSET}"},
		"${user} is not one of the spider's args":         {Hosts: map[string]options.Host{"a.test": {Auth: "${user}"}}},
	} {
		_, _, err := ExpandSecrets(o, nil)
		wantError(t, err, want)
	}
}

func TestLoginFill(t *testing.T) {
	t.Setenv("SPIDER_PASSWORD", "open & sesame")
	t.Setenv("SPIDER_EMPTY", "")
	const url = "http://a.test/login"
	l := Login{
		URL: "${site}/login", Form: extract.MustCSS("form"), Success: extract.MustCSS(".welcome"), Statuses: []int{403},
		Fields: stringMap{"user": "${user}", "password": "${env:SPIDER_PASSWORD}", "note": ""},
	}
	form, err := l.Fill(stringMap{"site": "http://a.test", "user": "ada"})
	wantError(t, err, "")
	equal(t, "form", form, &login.Form{
		URL: url, Selector: l.Form, Success: l.Success, ExpiredStatuses: []int{401, 403},
		Fields: stringMap{"user": "ada", "password": "open & sesame", "note": ""}, SecretFields: []string{"password"},
	})
	equal(t, "the spider's own field", l.Fields["password"], "${env:SPIDER_PASSWORD}")

	for want, l := range map[string]Login{
		"the login has no fields": {URL: url},
		"the login's url":         {URL: "/login", Fields: stringMap{"a": "b"}},
		"would be stored":         {URL: url + "?p=${env:SPIDER_PASSWORD}", Fields: stringMap{"a": "b"}},
		"SPIDER_UNSET is needed":  {URL: url, Fields: stringMap{"a": "${env:SPIDER_UNSET}"}},
		"field a comes out empty": {URL: url, Fields: stringMap{"a": "${env:SPIDER_EMPTY}"}},
	} {
		_, err := l.Fill(nil)
		wantError(t, err, want)
	}
}
