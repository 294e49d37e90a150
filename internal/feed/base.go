package feed

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// base holds the state that every sink has.
type base struct {
	source
	spec   Spec
	config *Config
	progress
	// movedCandidates are the crawl's other local feeds with the same output options. If the user moved or copied a
	// file, this feed is one of them under a new name.
	movedCandidates []progress
	// hasProgress is true if progress was loaded from the store. optionsChanged is true if the store has a feed of this
	// name with other output options.
	hasProgress, optionsChanged bool
	// ownStagingID goes into the names of the files that this writer stages, so that they cannot clash with those of a
	// stalled worker that wakes up. It is empty outside a fleet.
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

// reset starts the feed again from the first record, with a new token.
func (b *base) reset() {
	b.progress = progress{
		ID: b.ID, Name: b.Name, Output: b.outputOptions, Token: rand.Text(),
		Columns: b.initialColumns(b.config.Types), Copies: b.Copies,
	}
}

// adopt takes over the progress of another feed, whose file was moved or copied to this feed's name.
func (b *base) adopt(other progress) {
	if _, err := os.Stat(ResolveName(b.config.Home, other.Name)); err == nil || other.Batch > 0 {
		other.ID = b.ID // the original may still be in use, so it keeps its own row in the store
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

// setIntent commits the progress with the given intent. The empty intent says that no step is under way.
func (b *base) setIntent(i intent) error {
	b.Intent = i
	return b.save()
}

var errForeign = errors.New("move it away or pass --overwrite")

// foreignError returns the error for a file or object at name that is not as this feed left it.
func (b *base) foreignError(name string) error {
	why := "already exists, and this crawl did not write it"
	if b.optionsChanged {
		why = "was written with other options"
	} else if b.hasProgress && !b.spec.batched() && b.WriterLocation == b.currentLocation() && b.Cursor+b.Content.Length > 0 {
		why = "was changed since dogged wrote it"
	}
	return fmt.Errorf("%s %s; %w", name, why, errForeign)
}
