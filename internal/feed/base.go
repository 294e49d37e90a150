package feed

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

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
	b.reset()
	if config.shared() {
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
	b.progress = progress{
		ID: b.ID, Name: b.Name, Shape: b.shape, Token: rand.Text(), Columns: b.firstColumns(b.config.Types), Copies: b.Copies,
	}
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
