package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/server"
)

// clientCommands are the commands that call a job server. They never open a store.
type clientCommands struct{ console }

// client calls a job server.
type client struct {
	serverFlag string // the value of --server

	base, user, password string
	http                 http.Client
}

// newClient adds --server to a command, and returns a client that is ready by the time that the command runs.
func newClient(command *cobra.Command) *client {
	c := &client{}
	command.Flags().StringVar(&c.serverFlag, "server", "",
		"`URL` of the job server (default $DOGGED_SERVER, or http://127.0.0.1:"+server.DefaultPort+")")
	command.PreRunE = func(*cobra.Command, []string) error { return c.prepare() }
	return c
}

func (c *client) prepare() error {
	address := cmp.Or(c.serverFlag, os.Getenv("DOGGED_SERVER"), "127.0.0.1:"+server.DefaultPort)
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ResponseHeaderTimeout: 5 * time.Minute}
	if socket, ok := strings.CutPrefix(address, "unix:"); ok {
		address = "localhost"
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" { // err is not shown, as it could quote a password
		return crawl.Usagef("the server's URL is not valid; write it as http://127.0.0.1:%s", server.DefaultPort)
	}
	c.user, c.password = server.Credentials()
	password, _ := u.User.Password()
	c.user, c.password = cmp.Or(u.User.Username(), c.user), cmp.Or(password, c.password)
	u.User = nil
	c.base, c.http.Transport = strings.TrimSuffix(u.String(), "/"), transport
	// Following a redirect could turn a POST into a GET.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return nil
}

func (c *client) send(method, path string, header http.Header, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequest(method, c.base+path, body)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	if c.password != "" {
		request.SetBasicAuth(c.user, c.password)
	}
	response, err := c.http.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("no server answers at %s: %w; start one with 'dogged serve', or name another with --server",
			c.base, failed.Err)
	}
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		_ = response.Body.Close()
		return nil, fmt.Errorf("the server at %s needs other credentials; set DOGGED_USERNAME and DOGGED_PASSWORD", c.base)
	}
	return response, err
}

// apiResponse has the keys that the commands read, from the responses of all endpoints.
type apiResponse struct {
	Status, Message, Warning, JobID string
	Prevstate                       *string
	SpiderNames                     []string `json:"spider_names"`
	Jobs                            []listedJob
	Schedule                        job.ScheduleEntry
	Schedules                       []job.ScheduleEntry
}

type listedJob struct {
	job.Entry
	LogURL *string `json:"log_url"`
}

// call calls an endpoint. If the server rejects the input, the error is a usage error.
func (c *client) call(method, endpoint, contentType string, body io.Reader) (*apiResponse, error) {
	response, err := c.send(method, endpoint, http.Header{"Content-Type": {contentType}}, body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var a apiResponse
	switch err := json.NewDecoder(response.Body).Decode(&a); {
	case err != nil || a.Status == "":
		return nil, fmt.Errorf("%s answered %s, and not as a dogged server does; check --server", c.base, response.Status)
	case a.Status != "ok" && response.StatusCode >= 500:
		return nil, fmt.Errorf("the server failed: %s", a.Message)
	case a.Status != "ok":
		return nil, crawl.Usagef("%s", a.Message)
	}
	return &a, nil
}

func (c *client) get(endpoint string, params url.Values) (*apiResponse, error) {
	return c.call(http.MethodGet, endpoint+"?"+params.Encode(), "", nil)
}

func (c *client) post(endpoint string, params url.Values) (*apiResponse, error) {
	return c.call(http.MethodPost, endpoint, "application/x-www-form-urlencoded", strings.NewReader(params.Encode()))
}

// find returns the newest job with an id that has not ended or, if all have ended, the newest of them.
func (c *client) find(id, project string) (*listedJob, error) {
	a, err := c.get("/jobs.json", url.Values{"job": {id}, "project": {project}})
	switch {
	case err != nil:
		return nil, err
	case len(a.Jobs) == 0:
		return nil, crawl.Usagef("there is no job %q; 'dogged jobs' lists them", id)
	case slices.ContainsFunc(a.Jobs, func(j listedJob) bool { return j.Project != a.Jobs[0].Project }):
		return nil, crawl.Usagef("several projects have a job %q; choose one with --project", id)
	}
	return &a.Jobs[max(0, slices.IndexFunc(a.Jobs, func(j listedJob) bool { return j.Outcome == nil }))], nil
}
