//go:build unix

package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

func TestScripts(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) {
		runScripts(t, nil, "check", "content", "lifecycle", "mistakes", "repair", "sweep", "try")
	})
	t.Run("postgres", func(t *testing.T) { runScripts(t, pgtest.Shared(t), "postgres", "repair", "sweep") })
}

func runScripts(t *testing.T, server *pgtest.Server, names ...string) {
	for i, name := range names {
		names[i] = "testdata/scripts/" + name + ".txt"
	}
	testscript.Run(t, testscript.Params{
		Files: names,
		Setup: func(env *testscript.Env) error {
			if server != nil {
				env.Setenv("SERVER", server.Address())
				env.Setenv("DOGGED_STORE", pgtest.Fresh(server.Address()))
			}
			site, err := testsite.Start(testsite.Config{Suppliers: 40, Broken: 20})
			if err != nil {
				return err
			}
			env.Defer(site.Close)
			env.Setenv("PATH", bin+":"+os.Getenv("PATH"))
			env.Setenv("BIN", bin)
			env.Setenv("SITE", site.URL())
			env.Setenv("SPIDER", root+"/examples/suppliers.yaml")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// "exits CODE COMMAND..." is like exec, but requires the command to exit with that code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
					code = exit.ExitCode()
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit %d, want %s", code, args[0])
				}
			},
		},
	})
}
