// Command soaker runs the spider in wiki.yaml with a sink, which writes each batch to a file of its own in the folder sink.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/cli"
)

type folder string

// last returns the number and the cursor of the last batch.
func (f folder) last() (n int, cursor string, err error) {
	names, _ := filepath.Glob(string(f) + "/*.json")
	if len(names) == 0 {
		return 0, "", nil
	}
	data, err := os.ReadFile(names[len(names)-1])
	var batch struct{ Cursor string }
	err = errors.Join(err, json.Unmarshal(data, &batch))
	return len(names), batch.Cursor, err
}

func (f folder) Cursor(context.Context) (string, error) {
	_, cursor, err := f.last()
	return cursor, err
}

// Write links the whole file into place, which fails if another worker has taken its number.
func (f folder) Write(_ context.Context, batch dogged.Batch) error {
	n, cursor, err := f.last()
	if err != nil || cursor != batch.After {
		return errors.Join(errors.New("another worker has written this batch"), err)
	}
	data, err := json.Marshal(batch)
	part := fmt.Sprintf("%s/%d.part", f, os.Getpid())
	defer os.Remove(part)
	_ = os.Remove(part) // a killed process with this id may have left a link to a batch
	if err = errors.Join(err, os.WriteFile(part, data, 0o600)); err != nil {
		return err
	}
	return os.Link(part, fmt.Sprintf("%s/%08d.json", f, n))
}

func main() {
	spider, err := dogged.LoadSpider("wiki.yaml")
	if err = errors.Join(err, os.MkdirAll("sink", 0o700)); err != nil {
		log.Fatal(err)
	}
	spider.Sinks = map[string]dogged.Sink{"folder": folder("sink")}
	cli.Main(spider)
}
