package crawl

// SeedBatch is a part of a list of seeds, which is a file or a range. The store commits it whole or not at all.
type SeedBatch struct {
	// ListID is the name under which the store records how much of the list is loaded.
	ListID string
	// List is the index of the list among the spider's. The seeds of one list are queued behind those of the list before.
	List int
	// Common has the fields of a request that are the same for all the seeds of the list.
	Common Request
	// Seeds may be in any order, since their rows decide their positions. Of two with one key, the first is accepted.
	Seeds []Seed
	// Hosts are hosts that the list has just named for the first time, in the order in which they are to take turns.
	Hosts []string
	// Rows is how many of the list's first rows are loaded once this batch is. Later rows may be loaded too.
	Rows int64
	// Complete means that the whole list is loaded once this batch is.
	Complete bool
	// Rest describes the seeds that are still to come after this batch, or is nil if none are.
	Rest *SeedsToCome
}

// Seed has the fields of a request that differ from row to row of a list.
type Seed struct {
	Row        int64 // counted from 0
	Key        Key
	URL, Host  string
	Header     []byte // JSON
	Data, Body []byte
}

// SeedsToCome describes the seeds that have yet to be loaded.
type SeedsToCome struct {
	// List and Row say where the first of them is.
	List int
	Row  int64
	// Priority is the highest of their priorities.
	Priority int
}
