package feed

import "slices"

// fileCopy is a single file as a worker left it, perhaps on another machine.
type fileCopy struct {
	Cursor   int64    `json:"cursor"`
	Progress progress `json:"progress"`
}

// rememberCopy lets the file that the progress describes be known again, when its worker is back.
func (b *base) rememberCopy() {
	const maxCopies = 32
	if p := b.progress; b.config.inFleet() && (p.Intent == appending || p.Content.Length > 0) {
		p.Copies = nil
		b.Copies = append(b.Copies[max(0, len(b.Copies)+1-maxCopies):], fileCopy{p.Cursor, p})
	}
}

// resumeCopy goes on with one of those in place of the latest.
func (b *base) resumeCopy(i int) {
	p, cursor := b.Copies[i].Progress, b.Copies[i].Cursor
	b.Copies = slices.Delete(b.Copies, i, i+1)
	b.rememberCopy()
	p.ID, p.Name, p.Cursor, p.Error, p.Copies = b.ID, b.Name, cursor, b.Error, b.Copies
	b.progress = p
}
