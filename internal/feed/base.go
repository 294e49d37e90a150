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
	// movedCandidates are the crawl's other feeds of the same shape, one of which this may be under a new name.
	movedCandidates []progress
	// hasProgress says that progress came from the store. reshaped says that the store
	// has this name with another shape.
	hasProgress, optionsChanged bool
	// ownStagingID tells this writer's staged files from those of a worker that may yet wake.
	ownStagingID string
}

func newBase(spec Spec, config *Config) (*base, error) {
	b := &base{source: source{spec.output, config.Store}, spec: spec, config: config}
	b.Name = config.StoredName(spec)
	b.reset()
	if config.inFleet() {
		b.ownStagingID = "." + rand.Text()[:10]
	}
	all, err := loadProgress(config.Store)
	for _, p := range all {
		switch same := p.Output.equal(spec.output); {
		case p.Name == b.Name && same:
			b.progress, b.hasProgress = p, true
		case p.Name == b.Name:
			b.optionsChanged = true
		case same && isLocal(p.Name):
			b.movedCandidates = append(b.movedCandidates, p)
		}
	}
	return b, err
}

// reset goes back to before the first record.
func (b *base) reset() {
	b.progress = progress{
		ID: b.ID, Name: b.Name, Output: b.outputOptions, Token: rand.Text(), Columns: b.initialColumns(b.config.Types), Copies: b.Copies,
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

func (b *base) setIntent(i intent) error {
	b.Intent = i
	return b.save()
}

var errForeign = errors.New("move it away or pass --overwrite")

// foreignError is the error for something at name that is not as this feed left it.
func (b *base) foreignError(name string) error {
	why := "already exists, and this crawl did not write it"
	if b.optionsChanged {
		why = "was written with other options"
	} else if b.hasProgress && !b.spec.batched() && b.WriterLocation == b.currentLocation() && b.Cursor+b.Content.Length > 0 {
		why = "was changed since dogged wrote it"
	}
	return fmt.Errorf("%s %s; %w", name, why, errForeign)
}
