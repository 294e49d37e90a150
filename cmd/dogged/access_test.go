//go:build unix

package main

import (
	"os"
	"testing"
)

func TestTheServerChecksPasswordHostAndOrigin(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.wantText(u.run(2, "dogged", "serve", "--listen", ":0", "--config", os.DevNull), "DOGGED_PASSWORD")
	want := func(s *server, code int, method string, header ...string) {
		t.Helper()
		if response, _ := s.send(method, "/cancel.json", nil, header...); response.StatusCode != code {
			t.Errorf("%s with %q: %s", method, header, response.Status)
		}
	}
	noPassword := u.serve()
	want(noPassword, 200, "POST", "Host", "localhost:6800", "Origin", "http://localhost:6800")
	want(noPassword, 403, "GET", "Host", "rebound.test")
	want(noPassword, 403, "POST", "Origin", "http://other.test")
	want(noPassword, 403, "POST", "Sec-Fetch-Site", "same-site")
	u.wantText(u.run(1, "dogged", "serve", "--listen", "127.0.0.1:0", "--config", os.DevNull), "already has a server")
	noPassword.kill()

	u.write("scrapyd.conf", "\ufeff[scrapyd]\r\nusername = me\r\nPassword: a#%%;\r\nnode_name = conf\r\nmax_proc=1\r\npoll_interval = 5\r\n")
	withPassword := u.serve("--config", "scrapyd.conf")
	want(withPassword, 401, "GET")
	want(withPassword, 401, "GET", "Authorization", "Basic bWU6YQ==")
	want(withPassword, 200, "GET", "Authorization", "Basic bWU6YSMlOw==", "Host", "server.test")
	want(withPassword, 403, "POST", "Authorization", "Basic bWU6YSMlOw==", "Origin", "http://other.test")
	withPassword.wantText(withPassword.run(1, "dogged", "jobs"), "needs other credentials")
	withPassword.kill()
	u.wantText(withPassword.stderr.String(), "no effect here: poll_interval", "1 slot,")
}
