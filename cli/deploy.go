package cli

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/project"
)

func (cmds *clientCommands) deployCommand() *cobra.Command {
	var name, version string
	command := &cobra.Command{
		Use:   "deploy FOLDER|FILE",
		Short: "Send a project to a job server",
		Long: `Send a project to a job server: a spider file, a folder or zip of them, a Go program built on cli.Main,
or a Scrapy project's folder or egg. One that is broken is refused, and changes nothing.`,
		Example: cmds.examples(`deploy spiders/ --project shop`,
			`deploy suppliers.yaml`, `deploy dist/shop-1.0-py3.11.egg --project shop --version 1.0`),
		Args: argsBetween(1, 1),
	}
	c := newClient(command)
	command.Flags().StringVar(&name, "project", "", "`NAME` of the project (default from the file's name, or from scrapy.cfg)")
	command.Flags().StringVar(&version, "version", "", "`NAME` of the version (default the time, in seconds since 1970)")
	command.RunE = func(_ *cobra.Command, args []string) error {
		path, err := filepath.Abs(args[0])
		if _, statErr := os.Stat(path); err != nil || statErr != nil {
			return &crawl.UsageError{Err: cmp.Or(err, statErr)}
		}
		name, version = cmp.Or(name, project.DefaultName(path)), cmp.Or(version, project.DefaultVersion(time.Now()))
		deployed, err := c.upload(name, version, path)
		if err != nil {
			return err
		}
		printLine(cmds.stdout, "Deployed version %s of %s, with: %s", version, name, strings.Join(deployed.SpiderNames, ", "))
		if deployed.Warning != "" {
			printLine(cmds.stderr, "Warning: %s.", deployed.Warning)
		}
		return nil
	}
	return command
}

func (c *client) upload(name, version, path string) (*apiResponse, error) {
	body, out := io.Pipe()
	form, packed := multipart.NewWriter(out), make(chan error, 1)
	go func() {
		err := cmp.Or(form.WriteField("project", name), form.WriteField("version", version))
		egg, createErr := form.CreateFormFile("egg", "project")
		if err = cmp.Or(err, createErr); err == nil {
			err = project.Pack(egg, path)
		}
		if err == nil {
			err = form.Close()
		}
		packed <- err
		out.CloseWithError(err)
	}()
	a, err := c.call(http.MethodPost, "/addversion.json", form.FormDataContentType(), body)
	_ = body.Close()
	switch packErr := <-packed; {
	case errors.As(packErr, new(job.InputError)):
		return nil, &crawl.UsageError{Err: packErr}
	case errors.As(packErr, new(*fs.PathError)):
		return nil, packErr
	}
	return a, err
}
