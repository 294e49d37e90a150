package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/run/lookup"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/charset"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

func (cmds *storeCommands) addCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "add [CRAWL] URL...|-",
		Short: "Queue URLs, also in a running crawl",
		Long: `Queue URLs from the arguments or, with -, from the lines of standard input. Once it has answered, they are on disk.

A URL that the window already has is left as it is. Lines are queued as they come, so the input may be a stream that never ends.`,
		Example: cmds.examples(`add https://example.com/new-page`, `add shop - --as product < urls.txt`),
		Args:    argsBetween(1, math.MaxInt),

		ValidArgsFunction: cmds.stores.completeCrawl,
	}
	label := command.Flags().String("as", crawl.StartLabel, "read the pages under this `LABEL`")
	command.RunE = func(command *cobra.Command, urls []string) error {
		var name []string
		if len(urls) > 1 && crawl.CheckName(urls[0]) == nil {
			name, urls = urls[:1], urls[1:]
		}
		return cmds.stores.withLookup(name, func(c openedCrawl, byURL *lookup.Crawl) (err error) {
			if err := byURL.CheckLabel(*label); err != nil {
				return err
			}
			adder := &adder{store: c.Crawl, byURL: byURL, label: *label}
			if slices.Equal(urls, []string{"-"}) {
				err = adder.addLines(command.InOrStdin(), cmds.stderr)
			} else if err = adder.addAll(urls); err != nil {
				return err
			}
			printLine(cmds.stdout, "Added %s to crawl %s.", human.Plural(adder.added, "request"), c.name)
			if known := adder.given - adder.added; known > 0 {
				printLine(cmds.stdout, "It already had %s. A URL keeps its first label, and is not fetched again.",
					human.Number(known))
			}
			if adder.outOfScope > 0 {
				printLine(cmds.stderr, "Out of scope: %s. Each is fetched, but its links are followed only into the scope.",
					human.Number(adder.outOfScope))
			}
			return err
		})
	}
	return command
}

// adder queues URLs in batches, each of which is one transaction.
type adder struct {
	store                    *store.Crawl
	byURL                    *lookup.Crawl
	label                    string
	batch                    []*crawl.Request
	given, added, outOfScope int64
}

func (a *adder) take(url string) error {
	seed, inScope, err := a.byURL.Seed(url, a.label)
	if err != nil {
		return err
	}
	if a.batch = append(a.batch, seed); !inScope {
		a.outOfScope++
	}
	return nil
}

func (a *adder) commit() error {
	if len(a.batch) == 0 {
		return nil
	}
	added, err := a.store.Add(a.batch)
	if err == nil {
		a.given, a.added, a.batch = a.given+int64(len(a.batch)), a.added+added, nil
	}
	return err
}

// addAll adds all the URLs or none.
func (a *adder) addAll(urls []string) error {
	for _, url := range urls {
		if err := a.take(url); err != nil {
			return err
		}
	}
	return a.commit()
}

// addLines commits whenever it has to wait for more input. It goes on after a line that is no URL, and fails in the end.
func (a *adder) addLines(in io.Reader, warnings io.Writer) error {
	const maxBatch, maxLine, maxNamed = 2000, 1 << 20, 10
	var commitErr error
	lines := charset.NewLineScanner(readerFunc(func(p []byte) (int, error) {
		if commitErr = a.commit(); commitErr != nil {
			return 0, commitErr
		}
		return in.Read(p)
	}).buffered())
	lines.Buffer(nil, maxLine)
	var bad int64
	number := 1
	for ; lines.Scan() && commitErr == nil; number++ {
		if err := a.takeLine(strings.TrimSpace(lines.Text())); err != nil {
			if bad++; bad <= maxNamed {
				printLine(warnings, "Line %d: %v", number, err)
			}
		} else if len(a.batch) == maxBatch {
			commitErr = a.commit()
		}
	}
	readErr := lines.Err()
	if errors.Is(readErr, bufio.ErrTooLong) {
		readErr = fmt.Errorf("line %d is longer than 1 MiB, so this is no list of URLs; the lines before it were added", number)
	}
	if err := cmp.Or(commitErr, a.commit(), readErr); err != nil || bad == 0 {
		return err
	}
	return fmt.Errorf("%s gave no request; the others were added", human.Plural(bad, "line"))
}

var secondColumn = regexp.MustCompile(`\t| https?://`)

func (a *adder) takeLine(text string) error {
	switch {
	case text == "" || text[0] == '#':
		return nil
	case secondColumn.MatchString(text):
		return errors.New("it has more than a URL; give one on each line, or make the file a seed of the spider")
	}
	return a.take(text)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// buffered makes the reads, and so the batches between them, as large as the input allows.
func (f readerFunc) buffered() io.Reader { return bufio.NewReaderSize(f, 1<<20) }
