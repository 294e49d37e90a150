package feed

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// recognise reports whether the open file is one that this crawl wrote, and
// takes up its progress. It goes by content, so a file that was moved, or whose
// store was, is still known.
func (f *file) recognise() (bool, error) {
	size, err := f.file.Size()
	if err != nil {
		return false, err
	}
	if f.known {
		if ours, err := f.continues(f.progress, size, true); ours || err != nil {
			return ours, err
		}
	}
	if size == 0 { // it has nothing to lose
		f.rememberCopy()
		f.Intent = replacing
		return true, nil
	}
	for i, left := range slices.Backward(f.Copies) {
		if ours, err := f.continues(left.Progress, size, left.Progress.Intent != replacing); ours || err != nil {
			f.resumeCopy(i)
			return ours, errors.Join(err, f.save())
		}
	}
	for _, other := range f.others {
		if ours, err := f.continues(other, size, false); ours || err != nil {
			f.adopt(other)
			return ours, errors.Join(err, f.save())
		}
	}
	return false, nil
}

func (f *file) continues(p progress, size int64, here bool) (bool, error) {
	switch {
	case p.Batch+p.Through > 0:
		return false, nil
	case p.Intent == replacing:
		return here, nil
	case p.Intent == appending && p.Content.Length == 0:
		return f.startsAsOurs(p, here)
	}
	return p.matches(f.file, size)
}

// matches reports whether a file is what was committed, plus at most what an open intent allows.
func (p *progress) matches(file io.ReaderAt, size int64) (bool, error) {
	want := p.Content
	_, _ = want.Write(p.Tail)
	if size < want.Length || size > want.Length && p.Intent != appending {
		return false, nil
	}
	got, err := digestOf(io.NewSectionReader(file, 0, want.Length))
	return got == want, err
}

// startsAsOurs judges a file of which nothing was committed, so that no checksum
// can. It is ours if it starts as we would start it or, under our own name, if it
// starts with the debris of a torn write: no whole line, or one with a hole in it.
func (f *file) startsAsOurs(p progress, here bool) (bool, error) {
	var first []byte
	err := f.records(0, math.MaxInt64, func(r *crawl.Record) (bool, error) {
		first = f.object(nil, r)
		return false, nil
	})
	if err != nil {
		return false, err
	}
	objects := func(visit func([]byte) error) error {
		if first == nil {
			return nil
		}
		return visit(first)
	}
	var start bytes.Buffer
	columns, err := f.widen(p.Columns, objects)
	if err := errors.Join(err, f.newText(columns, 0).write(&start, true, objects, first == nil)); err != nil {
		return false, err
	}
	want := start.Bytes()
	if f.tabular() { // later records may have made the header longer
		want, _, _ = bytes.Cut(want, []byte("\n"))
	}
	got, intact, err := f.start(len(want) + 4096)
	if intact && (len(want) > 0 && bytes.HasPrefix(got, want) || bytes.HasPrefix(want, got)) {
		return here || !f.tabular() && len(got) >= len(want) && first != nil, err // a header alone could be anyone's
	}
	agreed := 0
	for agreed < min(len(got), len(want)) && got[agreed] == want[agreed] {
		agreed++
	}
	line, _, whole := bytes.Cut(got[agreed:], []byte("\n"))
	if f.Compression != "" {
		return here && !intact && (len(got) < 4 || bytes.IndexByte(got, 0) >= 0 || !utf8.Valid(got)), err
	}
	return here && (!whole && !json.Valid(got) || bytes.IndexByte(line, 0) >= 0), err
}

// start returns the first n bytes of the file: unpacked if they are intact, and otherwise as they are.
func (f *file) start(n int) (_ []byte, intact bool, _ error) {
	if content, err := f.unpack(io.NewSectionReader(f.file, 0, math.MaxInt64)); err == nil {
		defer content.Close()
		if got, err := io.ReadAll(io.LimitReader(content, int64(n))); err == nil {
			return got, true, nil
		}
	}
	got, err := io.ReadAll(io.NewSectionReader(f.file, 0, int64(n)))
	return got, false, err
}
