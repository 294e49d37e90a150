package s3

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

const profiles = `
[profile static]
aws_access_key_id = static
aws_secret_access_key = s
[profile half]
aws_access_key_id = half
[profile role]
role_arn = arn:aws:iam::1:role/r
source_profile = static
[profile orphan]
role_arn = arn:aws:iam::1:role/r
source_profile = gone
[profile mfa]
role_arn = arn:aws:iam::1:role/r
source_profile = static
mfa_serial = m
[profile sso]
sso_start_url = fresh
sso_region = eu-west-1
sso_account_id = 1
sso_role_name = r
[profile stale]
sso_start_url = stale
sso_region = eu-west-1
sso_account_id = 1
sso_role_name = r
[profile process]
credential_process = echo SecretAccessKey s3cret
`

func TestCredentialsComeFromOneSourceOrNone(t *testing.T) {
	const (
		keys      = "AWS_ACCESS_KEY_ID=env AWS_SECRET_ACCESS_KEY=s "
		web       = "AWS_WEB_IDENTITY_TOKEN_FILE=~/token AWS_ROLE_ARN=arn:aws:iam::1:role/r "
		container = "AWS_CONTAINER_CREDENTIALS_FULL_URI=URL/container "
		disabled  = "AWS_EC2_METADATA_DISABLED=true "
	)
	for _, c := range []struct {
		env, defaultProfile, failing string
		status                       int
		asked, writer, wantErr       string
	}{
		{env: keys + "AWS_PROFILE=static", writer: "env"},
		{env: keys, defaultProfile: "source_profile = gone", writer: "env"},
		{env: container + "AWS_PROFILE=static", writer: "static"},
		{env: "AWS_PROFILE=role", asked: "sts", writer: "AssumeRole"},
		{env: "AWS_PROFILE=sso", asked: "sso", writer: "sso"},
		{env: web + disabled, asked: "sts", writer: "AssumeRoleWithWebIdentity"},
		{env: container + disabled, asked: "container", writer: "container"},
		{asked: "machine", writer: "machine"},
		{env: disabled, writer: "nobody"},
		{failing: "machine", status: http.StatusNotFound, asked: "machine", writer: "nobody"},

		{env: "AWS_PROFILE=statik", wantErr: `no AWS profile "statik"`},
		{env: "AWS_DEFAULT_PROFILE=statik", wantErr: `no AWS profile "statik"`},
		{env: "AWS_ACCESS_KEY_ID=env", wantErr: "only one of"},
		{env: "AWS_PROFILE=half", wantErr: "half"},
		{env: "AWS_PROFILE=orphan", wantErr: "gone"},
		{env: "AWS_PROFILE=mfa", wantErr: "MFA code"},
		{env: "AWS_PROFILE=stale", wantErr: "aws sso login"},
		{env: "AWS_PROFILE=process", wantErr: "credential_process printed"},
		{env: "AWS_PROFILE=role", failing: "sts", asked: "sts", wantErr: "not trusted"},
		{env: web, failing: "sts", asked: "sts", wantErr: "AWS_ROLE_ARN"},
		{env: container, failing: "container", asked: "container", wantErr: "the container's role"},
		{failing: "machine", asked: "machine", wantErr: "the machine's role"},
	} {
		t.Run(c.env+" "+c.failing, func(t *testing.T) {
			f := newFakeAWS(t)
			f.setenv(c.env)
			f.failing[c.failing] = cmp.Or(c.status, http.StatusForbidden)
			f.write("config", profiles+"[default]\n"+c.defaultProfile)
			f.write("token", "t")
			for name, year := range map[string]int{"fresh": 2999, "stale": 2001} {
				f.write(fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte(name))),
					fmt.Sprintf(`{"accessToken":"t","expiresAt":"%d-01-01T00:00:00Z"}`, year))
			}
			client, err := NewClient(Config{})
			if err == nil {
				defer client.Close()
				err = f.put(client, 1)
			}
			if text := fmt.Sprint(err); !strings.Contains(text, cmp.Or(c.wantErr, "<nil>")) || strings.Contains(text, "s3cret") {
				t.Errorf("got error %v, want %q", err, c.wantErr)
			}
			if asked, writer := f.seen(); asked != c.asked || writer != c.writer {
				t.Errorf("asked %q and wrote as %q, want %q and %q", asked, writer, c.asked, c.writer)
			}
		})
	}
}

// This test sends nothing: it looks only at the decision.
func TestTheMachinesRoleIsForAWSOnly(t *testing.T) {
	f := newFakeAWS(t)
	s, err := loadSettings("")
	f.must(err)
	s.env.EC2IMDSEndpoint = ""
	for host, want := range map[string]bool{"s3.amazonaws.com": false, "s3.cn-north-1.amazonaws.com.cn": false, "a.test": true} {
		if got := newIdentity(s, host).isAnonymous(); got != want {
			t.Errorf("%s: anonymous is %v", host, got)
		}
	}
}

func TestRenewedKeysAreReadButNoOtherSource(t *testing.T) {
	f := newFakeAWS(t)
	const file = "[default]\naws_access_key_id = %s\naws_secret_access_key = s"
	f.write("credentials", fmt.Sprintf(file, "expired"))
	client := f.client(Config{})
	for _, content := range []string{"", "", fmt.Sprintf(file, "renewed")} {
		f.write("credentials", content)
		_ = f.put(client, 1) // the refusal makes the client read the file
	}
	f.must(f.put(client, 1))
	if asked, writers := f.seen(); asked != "" || writers != "renewed" {
		t.Errorf("asked %q and wrote as %q", asked, writers)
	}
}
