package download

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

const (
	checkpointSuffix = ".json"
	// checkpointInterval is the number of bytes between checkpoints, and so how much of a download a crash can lose.
	checkpointInterval = 1 << 20
)

// checkpoint records how much of a part is valid, in a JSON file beside the part. Neither file is synced during the
// download. Instead, the download restarts if the checkpoint is missing or its hash does not match the part.
type checkpoint struct {
	Size        int64  `json:"size"`
	SHA256      string `json:"sha256"`
	Validator   string `json:"validator"` // for If-Range; empty if the download cannot be continued
	ContentType string `json:"content_type"`
	Whole       bool   `json:"whole"`
	// Strong is missing from the checkpoints of release 0.1.0, whose dates may be weak validators.
	Strong bool `json:"strong"`
}

func (c checkpoint) canResume() bool {
	_, err := http.ParseTime(c.Validator)
	isDate := err == nil
	return c.Validator != "" && (c.Strong || !isDate)
}

// Part is a file that is being downloaded.
type Part struct {
	saver      *Saver
	request    *crawl.Request
	file       *disk.File
	hash       hash.Hash
	checkpoint checkpoint
	// resumedAt is the offset at which a 206 response resumed the download, or zero.
	resumedAt int64
}

// Open returns a request's part, including any valid data from earlier attempts.
func (s *Saver) Open(r *crawl.Request) (*Part, error) {
	if err := s.prepared(); err != nil {
		return nil, s.diskError(err)
	}
	p := &Part{saver: s, request: r, hash: sha256.New()}
	data, _ := os.ReadFile(s.partPath(r) + checkpointSuffix)
	// A checkpoint is overwritten in place, so the tail of a longer one may follow it. A Decoder ignores that tail.
	err := json.NewDecoder(bytes.NewReader(data)).Decode(&p.checkpoint)
	if err == nil && (p.checkpoint.Whole || p.checkpoint.canResume()) {
		p.file, _ = disk.Open(s.partPath(r), 0)
		if p.file != nil {
			n, _ := io.Copy(p.hash, io.NewSectionReader(p.file, 0, p.checkpoint.Size))
			if n == p.checkpoint.Size && p.sum() == p.checkpoint.SHA256 {
				return p, nil
			}
		}
	}
	p.resetProgress()
	return p, nil
}

func (p *Part) resetProgress() {
	p.checkpoint = checkpoint{}
	p.hash.Reset()
}

func (p *Part) sum() string { return hex.EncodeToString(p.hash.Sum(nil)) }

// Close closes the part. An unpublished part stays on disk for a later attempt.
func (p *Part) Close() {
	if p.file != nil {
		_ = p.file.Close() // its content is checked when it is next opened
		p.file = nil
	}
}

// Complete reports whether the whole file has been downloaded.
func (p *Part) Complete() bool { return p.checkpoint.Whole }

// MadeProgress reports whether this attempt resumed an earlier one and added data.
func (p *Part) MadeProgress() bool { return p.resumedAt > 0 && p.checkpoint.Size > p.resumedAt }

// Header returns the request headers that start or resume the download.
func (p *Part) Header() http.Header {
	// A range refers to the encoded bytes, so ask for no content coding.
	header := http.Header{"Accept": {"*/*"}, "Accept-Encoding": {"identity"}}
	if p.checkpoint.Size > 0 {
		header.Set("Range", fmt.Sprintf("bytes=%d-", p.checkpoint.Size))
		header.Set("If-Range", p.checkpoint.Validator)
	}
	return header
}

// BadRangeError returns the error for a download that could not be resumed and has to restart.
func BadRangeError() *fetch.Error {
	return &fetch.Error{
		Category: crawl.HTTP, Reason: "the server did not send the range that was asked for",
		Stage: fetch.Reading, Temporary: true,
	}
}

// DiscardIfRangeRejected reports whether a status rejects the requested range. If so, it also discards the part.
func (p *Part) DiscardIfRangeRejected(status int) bool {
	refused := p.checkpoint.Size > 0 &&
		(status == http.StatusRequestedRangeNotSatisfiable || status == http.StatusPreconditionFailed)
	if refused {
		p.discard()
	}
	return refused
}

func (p *Part) discard() {
	p.Close()
	p.resetProgress()
	p.saver.Discard(p.request)
}

// Write saves the body of a 2xx response. It returns nil only if the file is then complete.
func (p *Part) Write(response *crawl.Response, body io.Reader) error {
	total, err := p.begin(response)
	if err != nil {
		return err
	}
	buffer, savedSize := make([]byte, 128<<10), p.checkpoint.Size
	for err == nil {
		var n int
		n, err = body.Read(buffer)
		if max(total, p.checkpoint.Size+int64(n)) > p.saver.MaxSize {
			p.discard()
			return &fetch.Error{
				Category: crawl.Limit, Stage: fetch.Reading,
				Reason: fmt.Sprintf("the file is larger than %d bytes; raise --max-file to download it", p.saver.MaxSize),
			}
		}
		if _, err := p.file.Write(buffer[:n]); err != nil {
			return p.saver.diskError(err)
		}
		p.hash.Write(buffer[:n])
		p.checkpoint.Size += int64(n)
		if errors.Is(err, io.EOF) && total >= 0 && p.checkpoint.Size != total {
			err = io.ErrUnexpectedEOF // some servers send only the start of the requested range
		}
		p.checkpoint.Whole = errors.Is(err, io.EOF) || p.checkpoint.Size == total && p.checkpoint.Validator != ""
		if err != nil || p.checkpoint.Size-savedSize >= checkpointInterval {
			if err := p.saveCheckpoint(); err != nil {
				p.checkpoint.Whole = false
				return p.saver.diskError(err)
			}
			savedSize = p.checkpoint.Size
		}
	}
	if p.checkpoint.Whole {
		return nil
	}
	return err
}

// begin truncates the part to the offset at which the response's body starts. It returns the file's size, or -1 if that is
// unknown.
func (p *Part) begin(response *crawl.Response) (total int64, err error) {
	start, total, ok := bodyRange(response)
	if start > 0 && ok {
		ok = start == p.checkpoint.Size && !isEncoded(response.Header) && !isOtherVersion(response.Header, p.checkpoint.Validator)
	}
	if !ok {
		p.discard()
		return 0, BadRangeError()
	}
	p.resumedAt = start
	if start == 0 {
		p.resetProgress()
		p.checkpoint.ContentType = extract.MediaType(response.Header)
		if !isEncoded(response.Header) && p.request.Target().Method == http.MethodGet {
			p.checkpoint.Validator, p.checkpoint.Strong = validatorOf(response.Header), true
		}
	}
	if p.file == nil {
		if p.file, err = disk.Open(p.saver.partPath(p.request), os.O_CREATE); err != nil {
			return 0, p.saver.diskError(err)
		}
	}
	return total, p.saver.diskError(p.file.Truncate(start))
}

func (p *Part) saveCheckpoint() error {
	p.checkpoint.SHA256 = p.sum()
	if p.checkpoint.Whole && !p.saver.toBucket() || !p.checkpoint.Whole && p.checkpoint.Validator == "" {
		return nil // the file is about to be renamed or cannot be resumed, so no later attempt needs a checkpoint
	}
	file, err := disk.Open(p.saver.partPath(p.request)+checkpointSuffix, os.O_CREATE)
	if err != nil {
		return err
	}
	return cmp.Or(json.NewEncoder(file).Encode(p.checkpoint), file.Close())
}

// Publish durably renames or uploads a complete file to its destination. Its error is a [DownError] or a disk error.
func (p *Part) Publish(ctx context.Context) (*crawl.File, error) {
	r := p.request
	file := &crawl.File{
		URL: r.URL, Path: filePath(r, p.checkpoint.ContentType), Size: p.checkpoint.Size, SHA256: p.checkpoint.SHA256,
		ContentType: p.checkpoint.ContentType, Page: r.Referrer,
	}
	var err error
	if p.saver.toBucket() {
		err = p.saver.upload(ctx, p.file, file)
	} else {
		err = p.saver.diskError(p.move(filepath.Join(p.saver.Destination, filepath.FromSlash(file.Path))))
	}
	if err != nil {
		return nil, err
	}
	p.discard()
	return file, nil
}

func (p *Part) move(to string) error {
	if err := p.file.Sync(); err != nil {
		p.discard() // after a failed sync, the page cache may show data that the disk has lost
		return err
	}
	p.Close()
	if err := disk.MakeFolder(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return disk.Rename(p.saver.partPath(p.request), to)
}
