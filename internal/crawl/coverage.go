package crawl

import "time"

// The states of a window, in addition to [Finished].
const (
	Open      = "open"
	Abandoned = "abandoned" // still unfinished when a later window was opened
)

// Window is one pass over the site.
type Window struct {
	Label    string    `json:"label"` // the window's name, such as "1" or "2030-01-31"
	State    string    `json:"state"` // open, finished or abandoned
	Opened   time.Time `json:"opened"`
	Reason   string    `json:"reason"`  // why the window was opened, as given to `dogged refresh`
	Version  string    `json:"version"` // the spider's version in the window's latest run
	Items    int64     `json:"items"`
	Pruned   bool      `json:"pruned"` // the window's requests and items have been deleted
	Complete bool      `json:"-"`      // see [Status.Complete]
	// LastItem is the [Record.Seq] of the window's last record.
	LastItem int64 `json:"-"`
}

// Activity counts the requests that ended in a stretch of time.
type Activity struct {
	Began        time.Time
	Length       time.Duration
	Done, Failed int64
}

// Coverage has the figures that show how complete the current window is. It costs more to read than a [Status].
type Coverage struct {
	Labels []Tally        `json:"labels"`
	Hosts  []Tally        `json:"hosts"`
	Types  []TypeCoverage `json:"types"`
	// Before is the label of the window that Types are compared with: the latest earlier window that is complete or, if
	// none is complete, the previous window.
	Before  string   `json:"window_before,omitempty"`
	Windows []Window `json:"windows"`
	Sweeps  []Sweep  `json:"sweeps"`
}

// Tally counts the requests of one label or one host. The counts are as in [RequestCounts], except that Pending includes
// the requests in flight.
type Tally struct {
	Name       string `json:"name"`
	Download   bool   `json:"download,omitempty"` // the tally counts downloads, and Name is their item type
	Discovered int64  `json:"discovered"`
	Accepted   int64  `json:"accepted"`
	OutOfScope int64  `json:"out_of_scope"`
	Pending    int64  `json:"pending"`
	Done       int64  `json:"done"`
	Failed     int64  `json:"failed"`
	Dropped    int64  `json:"dropped"`
}

// TypeCoverage compares the items of one type in the current window and in the window [Coverage.Before].
type TypeCoverage struct {
	Type        string `json:"type"`
	Items       int64  `json:"items"`
	ItemsBefore int64  `json:"items_before"`
	// Total is how many items the site says that it has, or nil if the spider has reported no total.
	Total  *int64          `json:"total"`
	Fields []FieldCoverage `json:"fields"`
}

// FieldCoverage gives the share of a type's items, from 0 to 1, that have a value in one field. Fill is for the current
// window, and FillBefore for the window [Coverage.Before].
type FieldCoverage struct {
	Field      string  `json:"field"`
	Fill       float64 `json:"fill"`
	FillBefore float64 `json:"fill_before"`
}
