package feed

import (
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// packer compresses. Both formats allow one stream to follow another, which is
// how a compressed file is appended to.
type packer interface {
	io.WriteCloser
	Reset(io.Writer)
}

func (s shape) newPacker() packer {
	switch s.Compression {
	case "gz":
		return gzip.NewWriter(nil)
	case "zst":
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true)) // the options are valid
		return w
	}
	return &unpacked{}
}

type unpacked struct{ io.Writer }

func (u *unpacked) Reset(w io.Writer) { u.Writer = w }
func (*unpacked) Close() error        { return nil }

func (s shape) unpack(r io.Reader) (io.ReadCloser, error) {
	switch s.Compression {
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
