package crawl

import "time"

// The states of a window, beside [Finished].
const (
	Open      = "open"
	Abandoned = "abandoned" // left unfinished when a later one opened
)

// Window is one pass over the site.
type Window struct {
	Label    string    `json:"label"`
	State    string    `json:"state"` // open, finished or abandoned
	Opened   time.Time `json:"opened"`
	Reason   string    `json:"reason"`
	Version  string    `json:"version"`
	Items    int64     `json:"items"`
	Pruned   bool      `json:"pruned"`
	Complete bool      `json:"-"` // as in Status
	// LastItem is where its last record stands in the log.
	LastItem int64 `json:"-"`
}

// Coverage is the evidence of how complete a window is. It costs more to read than a Status.
type Coverage struct {
	Labels  []Tally        `json:"labels"`
	Hosts   []Tally        `json:"hosts"`
	Types   []TypeCoverage `json:"types"`
	Before  string         `json:"window_before,omitempty"`
	Windows []Window       `json:"windows"`
	Sweeps  []Sweep        `json:"sweeps"`
}

// Tally counts the requests of one label or host. Pending includes those in flight.
type Tally struct {
	Name       string `json:"name"`
	Download   bool   `json:"download,omitempty"` // Name is the type of a download's item
	Discovered int64  `json:"discovered"`
	Accepted   int64  `json:"accepted"`
	OutOfScope int64  `json:"out_of_scope"`
	Pending    int64  `json:"pending"`
	Done       int64  `json:"done"`
	Failed     int64  `json:"failed"`
	Dropped    int64  `json:"dropped"`
}

// TypeCoverage counts the items of one type, beside the window before.
type TypeCoverage struct {
	Type        string `json:"type"`
	Items       int64  `json:"items"`
	ItemsBefore int64  `json:"items_before"`
	// Total is what the site says there are, if the spider has read that.
	Total  *int64          `json:"total"`
	Fields []FieldCoverage `json:"fields"`
}

// FieldCoverage is the share of a type's items that have a value in a field.
type FieldCoverage struct {
	Field      string  `json:"field"`
	Fill       float64 `json:"fill"`
	FillBefore float64 `json:"fill_before"`
}
