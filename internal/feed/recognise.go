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

// recognise reports whether this crawl wrote the open file, and if so takes up the progress that describes the file. It
// goes by content, so a file is still recognised after the file or the store has been moved.
func (f *fileSink) recognise() (bool, error) {
	size, err := f.file.Size()
	if err != nil {
		return false, err
	}
	if f.hasProgress {
		if ours, err := f.canResume(f.progress, size, true); ours || err != nil {
			return ours, err
		}
	}
	if size == 0 { // an empty file can be taken over without losing anything
		f.rememberCopy()
		f.Intent = replacing
		return true, nil
	}
	for i, earlier := range slices.Backward(f.Copies) {
		if ours, err := f.canResume(earlier.Progress, size, earlier.Progress.Intent != replacing); ours || err != nil {
			f.resumeCopy(i)
			return ours, errors.Join(err, f.save())
		}
	}
	for _, other := range f.movedCandidates {
		if ours, err := f.canResume(other, size, false); ours || err != nil {
			f.adopt(other)
			return ours, errors.Join(err, f.save())
		}
	}
	return false, nil
}

// canResume reports whether the open file is the one that p describes. sameName says that p was committed under this
// file's name; without that, only the file's content counts as evidence.
func (f *fileSink) canResume(p progress, size int64, sameName bool) (bool, error) {
	switch {
	case p.Batch+p.Through > 0:
		return false, nil
	case p.Intent == replacing:
		return sameName, nil
	case p.Intent == appending && p.Content.Length == 0:
		return f.startsLikeOurOutput(p, sameName)
	}
	return p.matches(f.file, size)
}

// matches reports whether a file holds exactly the committed bytes. While an intent to append is open, more bytes may
// follow them.
func (p *progress) matches(file io.ReaderAt, size int64) (bool, error) {
	want := p.Content
	_, _ = want.Write(p.Tail)
	if size < want.Length || size > want.Length && p.Intent != appending {
		return false, nil
	}
	got, err := digestOf(io.NewSectionReader(file, 0, want.Length))
	return got == want, err
}

// startsLikeOurOutput decides whether the file is ours when none of it was committed, so that there is no checksum to
// compare. The file is ours if it starts with the bytes that this feed would write. Under the same name, it is also ours
// if it looks like a torn write: it has no complete line, or a line with NUL bytes in it.
func (f *fileSink) startsLikeOurOutput(p progress, sameName bool) (bool, error) {
	var first []byte
	err := f.records(0, math.MaxInt64, func(r *crawl.Record) (bool, error) {
		first = f.appendObject(nil, r)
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
	columns, err := f.extendColumns(p.Columns, objects)
	if err := errors.Join(err, f.newEncoder(columns, 0).Write(&start, true, objects, first == nil)); err != nil {
		return false, err
	}
	want := start.Bytes()
	if f.fileFormat().Tabular { // later records may have made the header longer
		want, _, _ = bytes.Cut(want, []byte("\n"))
	}
	got, intact, err := f.readPrefix(len(want) + 4096)
	if intact && (len(want) > 0 && bytes.HasPrefix(got, want) || bytes.HasPrefix(want, got)) {
		// Under another name, a whole first record must match: another program could have written the same header.
		return sameName || !f.fileFormat().Tabular && len(got) >= len(want) && first != nil, err
	}
	common := 0
	for common < min(len(got), len(want)) && got[common] == want[common] {
		common++
	}
	line, _, hasNewline := bytes.Cut(got[common:], []byte("\n"))
	if f.Compression != "" {
		return sameName && !intact && (len(got) < 4 || bytes.IndexByte(got, 0) >= 0 || !utf8.Valid(got)), err
	}
	return sameName && (!hasNewline && !json.Valid(got) || bytes.IndexByte(line, 0) >= 0), err
}

// readPrefix returns the first n bytes of the file's content, decompressed. If they cannot be decompressed, it returns the
// raw bytes, and intact is false.
func (f *fileSink) readPrefix(n int) (_ []byte, intact bool, _ error) {
	if content, err := f.decompress(io.NewSectionReader(f.file, 0, math.MaxInt64)); err == nil {
		defer content.Close()
		if got, err := io.ReadAll(io.LimitReader(content, int64(n))); err == nil {
			return got, true, nil
		}
	}
	got, err := io.ReadAll(io.NewSectionReader(f.file, 0, int64(n)))
	return got, false, err
}
