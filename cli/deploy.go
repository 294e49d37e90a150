package cli

import (
	"archive/zip"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider/spiderfile"
)

func (a *app) deployCommand() *cobra.Command {
	var project, version string
	command := &cobra.Command{
		Use:   "deploy FOLDER|FILE",
		Short: "Send a project to a job server",
		Long: `Send a project to a job server: a spider file, a folder or zip of them, a Go program built on cli.Main,
or a Scrapy egg. One that is broken is refused, and changes nothing.`,
		Example: a.examples(`deploy spiders/ --project shop`,
			`deploy suppliers.yaml`, `deploy dist/shop-1.0-py3.11.egg --project shop --version 1.0`),
		Args: argsBetween(1, 1),
	}
	c := newClient(command)
	command.Flags().StringVar(&project, "project", "", "`NAME` of the project (default from the file's name)")
	command.Flags().StringVar(&version, "version", "", "`NAME` of the version (default the time, in seconds since 1970)")
	command.RunE = func(_ *cobra.Command, args []string) error {
		path, err := filepath.Abs(args[0])
		if _, statErr := os.Stat(path); err != nil || statErr != nil {
			return &crawl.UsageError{Err: cmp.Or(err, statErr)}
		}
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		if filepath.Ext(path) == ".egg" { // as in shop-1.0-py3.11.egg
			name, _, _ = strings.Cut(name, "-")
		}
		project, version = cmp.Or(project, name), cmp.Or(version, strconv.FormatInt(time.Now().Unix(), 10))
		deployed, err := c.upload(project, version, path)
		if err == nil {
			printLine(a.stdout, "Deployed version %s of %s, with: %s", version, project, strings.Join(deployed.SpiderNames, ", "))
		}
		return err
	}
	return command
}

func (c *client) upload(project, version, path string) (*apiResponse, error) {
	body, out := io.Pipe()
	form, packed := multipart.NewWriter(out), make(chan error, 1)
	go func() {
		err := cmp.Or(form.WriteField("project", project), form.WriteField("version", version))
		egg, createErr := form.CreateFormFile("egg", "project")
		if err = cmp.Or(err, createErr); err == nil {
			err = pack(egg, path)
		}
		if err == nil {
			err = form.Close()
		}
		packed <- err
		out.CloseWithError(err)
	}()
	a, err := c.call(http.MethodPost, "/addversion.json", form.FormDataContentType(), body)
	_ = body.Close()
	if unreadable, ok := errors.AsType[*fs.PathError](<-packed); ok {
		return nil, unreadable
	}
	return a, err
}

// pack writes a spider file or a folder as a zip archive. It copies any other file unchanged.
func pack(out io.Writer, path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() && !spiderfile.IsFile(path) {
		return cmp.Or(err, copyFile(out, path))
	}
	archive, folder, root := zip.NewWriter(out), path, "."
	if !info.IsDir() {
		folder, root = filepath.Split(path)
	}
	err = fs.WalkDir(os.DirFS(folder), root, func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != root && strings.HasPrefix(entry.Name(), "."); { // such as .git, .env and a store
		case err == nil && hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil || hidden || entry.IsDir():
			return err
		}
		file, err := archive.Create(name)
		if err != nil {
			return err
		}
		return copyFile(file, filepath.Join(folder, name))
	})
	return cmp.Or(err, archive.Close())
}

func copyFile(out io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(out, file)
	return err
}
