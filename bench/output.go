package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
)

// pagesFor returns the number of pages in a directory, listings included: each supplier is in two listings, twenty to a page.
func pagesFor(suppliers int) float64 { return 1.1 * float64(suppliers) }

type outputItem struct {
	ID, Name, Phone, URL, Title, H1, Description string
	Headings, Links                              []string
	PageURL                                      string `json:"_url"`
}

// readOutput reads out.jsonl into a map. entry gives the key and value for each item.
func (w *workspace) readOutput(entry func(outputItem) (key, value string)) (map[string]string, error) {
	out, err := os.Open(w.path("out.jsonl"))
	if err != nil {
		return nil, err
	}
	defer out.Close()
	found := map[string]string{}
	for decoder := json.NewDecoder(out); decoder.More(); {
		var r outputItem
		if err := decoder.Decode(&r); err != nil {
			return nil, err
		}
		key, value := entry(r)
		found[key] = value
	}
	return found, nil
}

func (w *workspace) checkSuppliers(want int) error {
	found, err := w.readOutput(func(r outputItem) (string, string) { return r.ID, r.Name })
	maps.DeleteFunc(found, func(id, name string) bool { return id == "" || name != "Müller & Söhne "+id[1:] })
	if err == nil && len(found) != want {
		err = fmt.Errorf("the crawler found %d of %d suppliers", len(found), want)
	}
	return err
}

func (w *workspace) removeCrawlFiles() {
	_, _ = os.RemoveAll(w.path(".dogged")), os.Remove(w.path("out.jsonl"))
}
