package feed

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// intent is what a run said it would do, and may have half done.
type intent string

const (
	appending intent = "append"  // whatever is past the committed length is ours
	replacing intent = "replace" // whatever is in the file may be discarded
	staged    intent = "publish" // Next is whole and durable, and may have been given its name
)

// progress is all that a feed commits. Later versions must be able to read its JSON.
type progress struct {
	ID     int64  `json:"-"`
	Name   string `json:"-"`
	Cursor int64  `json:"-"`
	Error  string `json:"-"`
	Lag    int64  `json:"-"` // when it was loaded

	Shape shape `json:"shape"`
	// Token tells this feed's objects and webhook calls from any other's.
	Token   string  `json:"token"`
	Columns columns `json:"columns,omitempty"`
	Intent  intent  `json:"intent,omitempty"`
	// TableColumns gives the column of each field that a table has had.
	TableColumns map[string]string `json:"table_columns,omitempty"`

	// Content is a growing file without its tail, or the last file published.
	Content digest `json:"content,omitzero"`
	Count   int64  `json:"count,omitempty"` // records in a growing file
	Tail    []byte `json:"tail,omitempty"`  // what closes it, while there is no intent

	Limits   string `json:"limits,omitempty"`   // by which the next batch was cut
	Endpoint string `json:"endpoint,omitempty"` // that has the batches so far
	Batch    int64  `json:"batch,omitempty"`    // the last one delivered
	// Through, when past Cursor, fixes the records of the next batch.
	Through int64  `json:"through,omitempty"`
	Next    digest `json:"next,omitzero"`

	// These are for a fleet. Stager marks the hidden name of the staged file, Place is
	// where a local feed was last written, and Copies are single files that earlier writers left.
	Stager string     `json:"stager,omitempty"`
	Place  string     `json:"place,omitempty"`
	Copies []leftCopy `json:"copies,omitempty"`
}

// digest knows a file by its content.
type digest struct {
	Length int64  `json:"length"`
	CRC    uint32 `json:"crc32c"`
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (d *digest) Write(p []byte) (int, error) {
	d.Length, d.CRC = d.Length+int64(len(p)), crc32.Update(d.CRC, castagnoli, p)
	return len(p), nil
}

func digestOf(r io.Reader) (d digest, err error) {
	_, err = io.CopyBuffer(&d, struct{ io.Reader }{r}, make([]byte, 256<<10))
	return d, err
}

func digestOfFile(path string) (digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return digest{}, err
	}
	defer file.Close()
	return digestOf(file)
}

func loadAll(store Store) ([]progress, error) {
	feeds, err := store.Feeds()
	all := make([]progress, len(feeds))
	for i, f := range feeds {
		all[i] = progress{ID: f.ID, Name: f.Name, Cursor: f.Cursor, Error: f.Error, Lag: f.Lag}
		err = errors.Join(err, json.Unmarshal(f.Progress, &all[i]))
	}
	return all, err
}

// base is what every sink has.
type base struct {
	source
	spec   Spec
	config *Config
	progress
	// others are the crawl's other feeds of the same shape, one of which this may be under a new name.
	others []progress
	// known says that progress came from the store. reshaped says that the store
	// has this name with another shape.
	known, reshaped bool
	// stager tells this writer's staged files from those of a worker that may yet wake.
	stager string
}

func newBase(spec Spec, config *Config) (*base, error) {
	b := &base{source: source{spec.shape, config.Store}, spec: spec, config: config}
	b.Name = config.StoredName(spec)
	if b.reset(); config.shared() {
		b.stager = "." + rand.Text()[:10]
	}
	all, err := loadAll(config.Store)
	for _, p := range all {
		switch same := p.Shape.equal(spec.shape); {
		case p.Name == b.Name && same:
			b.progress, b.known = p, true
		case p.Name == b.Name:
			b.reshaped = true
		case same && isLocal(p.Name):
			b.others = append(b.others, p)
		}
	}
	return b, err
}

// reset goes back to before the first record.
func (b *base) reset() {
	b.progress = progress{ID: b.ID, Name: b.Name, Shape: b.shape, Token: rand.Text(), Columns: b.firstColumns(b.config.Types), Copies: b.Copies}
}

// adopt continues another feed, whose file was moved or copied here.
func (b *base) adopt(other progress) {
	if _, err := os.Stat(Location(b.config.Home, other.Name)); err == nil || other.Batch > 0 {
		other.ID = b.ID // the original may still be in use, and keeps its own record
	}
	other.Name = b.Name
	b.progress = other
}

func (b *base) common() *base { return b }

func (b *base) save() error {
	data, err := json.Marshal(b.progress)
	if err != nil {
		return err
	}
	f := crawl.Feed{ID: b.ID, Name: b.Name, Cursor: b.Cursor, Window: b.Window, Error: b.Error, Progress: data}
	err = b.store.SaveFeed(&f)
	b.ID = f.ID
	return err
}

func (b *base) intend(i intent) error {
	b.Intent = i
	return b.save()
}

var errForeign = errors.New("move it away or pass --overwrite")

// foreign is the error for something at name that is not as this feed left it.
func (b *base) foreign(name string) error {
	why := "already exists, and this crawl did not write it"
	if b.reshaped {
		why = "was written with other options"
	} else if b.known && !b.spec.batched() && b.Place == b.here() && b.Cursor+b.Content.Length > 0 {
		why = "was changed since dogged wrote it"
	}
	return fmt.Errorf("%s %s; %w", name, why, errForeign)
}

func isLocal(name string) bool { return name != stdout && !strings.Contains(name, "://") }

// StoredName is what the store knows a feed by.
func (c *Config) StoredName(spec Spec) string {
	if spec.kind == toStdout {
		return stdout
	}
	name := spec.String()
	if !isLocal(name) {
		return name
	}
	if c.shared() { // the same command means the same feed, wherever it is run
		return filepath.ToSlash(filepath.Clean(name))
	}
	home, _ := filepath.Abs(c.Home) // if there is no working folder, the path stands as given
	if abs, err := filepath.Abs(name); err == nil {
		name = abs
	}
	if relative, err := filepath.Rel(home, name); err == nil {
		name = relative
	}
	return filepath.ToSlash(name)
}

// Location is where a stored name points, as seen from the working folder.
func Location(home, name string) string {
	if !isLocal(name) || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(home, filepath.FromSlash(name))
}
