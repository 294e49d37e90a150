package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/spider/spiderfile"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

func newCommand(out console) *cobra.Command {
	return &cobra.Command{
		Use:   "new NAME [URL]",
		Short: "Write a commented spider file to start from",
		Long: `Write NAME.yaml, a commented spider that runs as it is.
Beside it goes ` + spiderfile.SchemaFile + `, from which editors offer completion.`,
		Example: out.examples(`new shop https://shop.example.com/`),
		Args:    argsBetween(1, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			path := args[0]
			if strings.Contains(path, "://") {
				return crawl.Usagef("give the spider a name first, as in: %s new shop URL", out.program)
			}
			if !spiderfile.IsFile(path) {
				path += ".yaml"
			}
			name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
			start, _, err := weburl.Parse(append(args, "https://example.com/")[1])
			if err = errors.Join(crawl.CheckName(name), err); err != nil {
				return &crawl.UsageError{Err: err}
			}
			starter := spiderfile.Starter(name, shellWord(filepath.Base(path)), start)
			if err := writeNewFile(path, []byte(starter)); errors.Is(err, fs.ErrExist) {
				return crawl.Usagef("%s is there already; choose another name", path)
			} else if err != nil {
				return err
			}
			schemaPath := filepath.Join(filepath.Dir(path), spiderfile.SchemaFile)
			if err := writeNewFile(schemaPath, spiderfile.Schema()); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
			fmt.Fprintf(out.stderr, "Wrote %s. Edit it, and see what it extracts with: %s try %[1]s\n",
				shellWord(path), out.program)
			return nil
		},
	}
}

func writeNewFile(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
