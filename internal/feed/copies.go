package feed

import "slices"

// fileCopy is the progress of a single file as a worker left it, perhaps on another machine.
type fileCopy struct {
	Cursor   int64    `json:"cursor"`
	Progress progress `json:"progress"`
}

// rememberCopy adds the current progress to Copies before the feed moves on to another file. If the feed later returns to
// the earlier worker, that worker's file is then recognised as ours.
func (b *base) rememberCopy() {
	const maxCopies = 32
	if p := b.progress; b.config.inFleet() && (p.Intent == appending || p.Content.Length > 0) {
		p.Copies = nil
		b.Copies = append(b.Copies[max(0, len(b.Copies)+1-maxCopies):], fileCopy{p.Cursor, p})
	}
}

// resumeCopy makes Copies[i] the current progress, and keeps the progress that it replaces as a copy.
func (b *base) resumeCopy(i int) {
	p, cursor := b.Copies[i].Progress, b.Copies[i].Cursor
	b.Copies = slices.Delete(b.Copies, i, i+1)
	b.rememberCopy()
	p.ID, p.Name, p.Cursor, p.Error, p.Copies = b.ID, b.Name, cursor, b.Error, b.Copies
	b.progress = p
}
