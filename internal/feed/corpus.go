package feed

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// A corpus is a folder with a file for each page.
//
// Each file has a stamp that names its item and shows any edit, and appears whole or not at all. So no step needs an intent,
// and any may be repeated. Each run reads every item's latest record or removal, and makes the folder agree with it. That
// mends what a crash has left, and also a folder that was moved or has lost files. No run resumes from the cursor: it only
// keeps a prune from taking records that the folder has yet to get.

// corpusFormat stands for a corpus where a format's name would be.
const corpusFormat = "corpus"

type corpus struct {
	source
	names pageNames
}

func newCorpus(target string, s source) corpus { return corpus{s, newPageNames(target)} }

// find returns the file that an item has for a URL, or else the path at which it may have one. A name that is taken by another
// item, or by a file that dogged did not write, is passed over.
func (c corpus) find(r *crawl.Record, url string) (foundFile, error) {
	id := itemID(r)
	plainName, uniqueName := c.names.of(url, id)
	for folder := filepath.Dir(plainName); folder != "."; folder = filepath.Dir(folder) {
		path := filepath.Join(c.names.root, folder)
		if info, err := os.Lstat(path); err == nil && !info.IsDir() { // a link could lead out of the corpus
			return foundFile{}, fmt.Errorf("%s has to be a folder, for the page %s; move it away", path, url)
		}
	}
	unique, err := inspectFile(filepath.Join(c.names.root, uniqueName))
	if err != nil || unique.id == id {
		return unique, err
	}
	plain, err := inspectFile(filepath.Join(c.names.root, plainName))
	if err != nil || plain.id == id || !plain.exists {
		return plain, err
	}
	return unique, nil
}

func (c corpus) verify(through int64) (Finding, error) {
	var pages, behind, edited int64
	var example string
	err := c.records(0, through, func(r *crawl.Record) (bool, error) {
		_, sum := c.pageFile(r)
		found, err := c.find(r, r.URL)
		if sum != "" {
			pages++
		}
		if found.isEdited {
			edited, example = edited+1, found.path
		} else if found.sum != sum {
			behind++
		}
		return true, err
	})
	switch {
	case edited > 0:
		return Finding{fmt.Sprintf("has %s changed since dogged wrote them, such as %s; crawl with --overwrite to write them again",
			human.Plural(edited, "file"), example), Problem}, err
	case behind > 0:
		return Finding{fmt.Sprintf("has %s missing or out of date", human.Plural(behind, "file")), Behind}, err
	}
	return Finding{Text: fmt.Sprintf("holds its %d pages, each once", pages)}, err
}

// corpusSink writes a corpus.
type corpusSink struct {
	*base
	corpus  corpus
	staging *folder // has the lock, and names the staged file
	// reached is how far this run has gone through the log.
	reached    int64
	lastFolder string // the folder last written to, which need not be made again
	// edits counts the files that could not be updated because a user has changed them.
	edits     int
	firstEdit error
}

func newCorpusSink(b *base) *corpusSink {
	c := newCorpus(b.spec.target, b.source)
	noPage := filepath.Join(c.names.root, pathPlaceholder+c.names.extension) // no page's file or folder can have this name
	return &corpusSink{base: b, corpus: c, staging: &folder{base: b, spec: Spec{target: noPage}}}
}

func (s *corpusSink) stagedPath() string { return stagedName(s.staging.spec.target, s.ownStagingID) }

func (s *corpusSink) open() error {
	if err := s.staging.open(); err != nil {
		return err
	}
	s.WriterLocation = s.currentLocation()
	return cmp.Or(disk.Remove(s.stagedPath()), s.save())
}

func (s *corpusSink) release() { s.staging.release() }

// advance goes on past a file that was edited, and reports it at the end, so that one file does not hold up the rest.
func (s *corpusSink) advance(last int64, final bool) error {
	err := s.records(s.reached, last, func(r *crawl.Record) (bool, error) {
		if s.config.skippingBacklog() {
			last = r.Seq - 1
			return false, nil
		}
		err := s.update(r)
		if errors.Is(err, errForeign) {
			s.firstEdit, s.edits, err = cmp.Or(s.firstEdit, err), s.edits+1, nil
		}
		return true, err
	})
	if err != nil {
		return err
	}
	s.reached = last
	if s.Cursor < last && s.edits == 0 {
		s.Cursor = last
		return s.save()
	}
	if !final || s.edits == 0 {
		return nil
	}
	return fmt.Errorf("%s could not be brought up to date: %w", human.Plural(int64(s.edits), "file"), s.firstEdit)
}

// update makes the folder agree with an item's latest record or removal.
func (s *corpusSink) update(r *crawl.Record) error {
	file, sum := s.pageFile(r)
	found, err := s.corpus.find(r, r.URL)
	if err != nil {
		return err
	}
	for _, url := range r.EarlierURLs {
		old, err := s.corpus.find(r, url)
		if err == nil && old.path != found.path {
			err = s.remove(old)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case file == nil:
		return s.remove(found)
	case found.exists && found.id == "":
		return fmt.Errorf("%s already exists, and dogged did not write it; move it away", found.path)
	case found.sum == sum && (!found.isEdited || !s.mayUndoEdits()):
		return nil
	}
	return s.write(found, file)
}

func (s *corpusSink) mayUndoEdits() bool { return s.config.Overwrite && !s.config.keepsEdits }

// checkChange fails if a file may not be replaced or removed.
func (s *corpusSink) checkChange(found foundFile) error {
	if found.isEdited && !s.mayUndoEdits() {
		return fmt.Errorf("%s was changed since dogged wrote it; %w", found.path, errForeign)
	}
	return s.fence()
}

func (s *corpusSink) write(found foundFile, content []byte) error {
	if err := s.checkChange(found); err != nil {
		return err
	}
	if folder := filepath.Dir(found.path); folder != s.lastFolder {
		if err := disk.MakeFolder(folder, 0o777); err != nil {
			return err
		}
		s.lastFolder = folder
	}
	file, err := disk.Open(s.stagedPath(), os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil {
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		return errors.Join(err, disk.Remove(s.stagedPath())) // on a full disk, this frees the space
	}
	return disk.Rename(s.stagedPath(), found.path)
}

// remove removes an item's file, if it has one, and the folders that are then empty.
func (s *corpusSink) remove(found foundFile) error {
	if found.id == "" {
		return nil
	}
	if err := s.checkChange(found); err != nil {
		return err
	}
	if err := disk.Remove(found.path); err != nil {
		return err
	}
	folder := filepath.Dir(found.path)
	for ; folder != s.corpus.names.root && disk.Remove(folder) == nil; folder = filepath.Dir(folder) {
		s.lastFolder = ""
	}
	return disk.SyncFolder(folder)
}
