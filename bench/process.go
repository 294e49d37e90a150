package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
)

// process is a program that runs in the background during a benchmark.
type process struct {
	command *exec.Cmd
	stdout  *bufio.Reader
}

func launch(command *exec.Cmd) (*process, error) {
	stdout, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &process{command, bufio.NewReader(stdout)}, command.Start()
}

func (p *process) stop(signal os.Signal) {
	_ = p.command.Process.Signal(signal) // the process may have exited already
	_ = p.command.Wait()
}

// serve starts a server that prints its URL on its first line. stop sends the server the signal and waits for it to exit.
func serve(command *exec.Cmd, signal os.Signal) (url string, stop func(), err error) {
	p, err := launch(command)
	if err != nil {
		return "", nil, err
	}
	if url, err = p.stdout.ReadString('\n'); err != nil {
		p.stop(signal)
		return "", nil, fmt.Errorf("%s printed no URL: %w", command, err)
	}
	return strings.TrimSpace(url), func() { p.stop(signal) }, nil
}

// site starts the supplier directory.
func (w *workspace) site(args ...string) (url string, stop func(), err error) {
	return serve(w.command("site", append(args, "-port", "0")...), os.Kill)
}

// siteAndDatabase starts the supplier directory and a PostgreSQL server, and returns their URLs.
func (w *workspace) siteAndDatabase(siteArgs ...string) (site, database string, stop func(), err error) {
	site, stopSite, err := w.site(siteArgs...)
	if err != nil {
		return "", "", nil, err
	}
	database, stopDatabase, err := serve(w.command("scratchdb"), os.Interrupt)
	if err != nil {
		stopSite()
		return "", "", nil, err
	}
	return site, database, func() {
		stopDatabase()
		stopSite()
	}, nil
}

// siteStats is what the site has counted since it started.
type siteStats struct {
	Requests, Throttled, Early int
	Hosts                      map[string]struct {
		Last float64 `json:"last_request_s"`
	}
}

func statsOf(url string) (stats siteStats, _ error) {
	response, err := http.Get(url + "_stats")
	if err != nil {
		return stats, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&stats)
	return stats, err
}
