package feed

import (
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

var compressedContentTypes = map[string]string{"gz": "application/gzip", "zst": "application/zstd"}

// compressor writes one compressed stream after each Reset. Both gzip and zstd allow one stream to follow another, which
// is how a compressed file is appended to.
type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

func (o outputOptions) newCompressor() compressor {
	switch o.Compression {
	case "gz":
		return gzip.NewWriter(nil)
	case "zst":
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true)) // the options are valid
		return w
	}
	return &noCompression{}
}

type noCompression struct{ io.Writer }

func (u *noCompression) Reset(w io.Writer) { u.Writer = w }
func (*noCompression) Close() error        { return nil }

func (o outputOptions) decompress(r io.Reader) (io.ReadCloser, error) {
	switch o.Compression {
	case "gz":
		return gzip.NewReader(r)
	case "zst":
		d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return d.IOReadCloser(), nil
	}
	return io.NopCloser(r), nil
}
