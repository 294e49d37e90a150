package budget

import (
	"bytes"
	"io"
	"math"
	"os"

	"github.com/klauspost/compress/s2"
)

const (
	// spooledBytes is how much all spools together keep in memory, beyond a block each.
	spooledBytes = 32 << 20
	// maxSpooled is how much one spool keeps in memory.
	maxSpooled = 4 << 20
	blockSize  = 64 << 10
)

// Spool keeps a body while it arrives: in memory if there is room, and otherwise in a temporary file. The file is
// compressed, since the temporary folder may itself be in memory.
type Spool struct {
	budget *Budget
	size   int64
	// expected is the size that the host has announced, or is negative.
	expected int64
	buffer   []byte // the whole body or, once there is a file, the space to read into
	taken    int64  // of the budget, for the buffer
	// handedOut says that the buffer is now the caller's.
	handedOut bool

	file       *os.File
	compressor *s2.Writer
	unlinked   bool
}

// FileError is a failure of a spool's temporary file.
type FileError struct{ error }

func (e FileError) Error() string {
	return "keep a large page in a temporary file: " + e.error.Error() +
		"; make room there or set TMPDIR to another folder, then run the same command again"
}

// NewSpool returns an empty spool. Expected is the size that the host has announced, or is negative.
func (h *Hold) NewSpool(expected int64) *Spool {
	s := &Spool{budget: h.budget, expected: expected}
	if expected < 0 {
		expected = smallestBuffer - bytes.MinRead
	}
	if size := expected + bytes.MinRead; size > SmallBody || !s.resize(size) { // the spare room is for finding the end
		s.resize(blockSize)
	}
	return s
}

// grow makes the buffer larger. The announced size is trusted once the host has sent a good part of it.
func (s *Spool) grow() bool {
	if s.size <= s.expected && s.expected <= 16*s.size && s.resize(s.expected+bytes.MinRead) {
		return true
	}
	return s.resize(2 * s.size)
}

// resize gives the buffer a new capacity, if the budget has room.
func (s *Spool) resize(capacity int64) bool {
	capacity = s.budget.bufferSize(capacity)
	if more := capacity - blockSize - s.taken; more > 0 {
		if capacity > maxSpooled || !s.budget.spooled.TryAcquire(more) {
			return false
		}
		s.taken += more
	}
	old := s.buffer
	s.buffer = append(s.budget.newBuffer(capacity), old...)
	s.budget.Recycle(old)
	return true
}

// Size is how many bytes the spool has.
func (s *Spool) Size() int64 { return s.size }

// Fill reads from r until the spool has size bytes, or r returns an error, which may be [io.EOF].
func (s *Spool) Fill(r io.Reader, size int64) error {
	for s.size < size {
		if len(s.buffer) == cap(s.buffer) && !s.grow() {
			if err := s.moveToFile(); err != nil {
				return FileError{err}
			}
		}
		free := s.buffer[len(s.buffer):cap(s.buffer)]
		n, err := r.Read(free[:min(int64(len(free)), size-s.size)])
		s.size += int64(n)
		if s.file == nil {
			s.buffer = s.buffer[:s.size]
		} else if _, err := s.compressor.Write(free[:n]); err != nil {
			return FileError{err}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Spool) moveToFile() (err error) {
	if s.file, err = os.CreateTemp("", "dogged-body-"); err != nil {
		return err
	}
	s.unlinked = os.Remove(s.file.Name()) == nil // so that a kill leaves nothing; Windows refuses while the file is open
	s.compressor = s2.NewWriter(s.file, s2.WriterConcurrency(1), s2.WriterBlockSize(blockSize))
	_, err = s.compressor.Write(s.buffer)
	s.budget.spooled.Release(s.taken)
	s.buffer, s.taken = make([]byte, 0, blockSize), 0
	return err
}

// Open returns a reader of what the spool has.
func (s *Spool) Open() (io.Reader, error) {
	if s.file == nil {
		return bytes.NewReader(s.buffer), nil
	}
	if err := s.compressor.Flush(); err != nil {
		return nil, FileError{err}
	}
	return s2.NewReader(io.NewSectionReader(s.file, 0, math.MaxInt64), s2.ReaderMaxBlockSize(blockSize)), nil
}

// Bytes returns what the spool has. The bytes outlast the spool.
func (s *Spool) Bytes() ([]byte, error) {
	if s.file == nil {
		s.handedOut = true
		return s.buffer, nil
	}
	r, err := s.Open()
	if err != nil {
		return nil, err
	}
	all := make([]byte, s.size)
	if _, err := io.ReadFull(r, all); err != nil {
		return nil, FileError{err}
	}
	return all, nil
}

// Close frees the spool's memory and its file.
func (s *Spool) Close() {
	if !s.handedOut {
		s.budget.Recycle(s.buffer)
	}
	if s.taken > 0 {
		s.budget.spooled.Release(s.taken)
	}
	if s.file != nil {
		_ = s.file.Close() // nothing in the file is needed any more
		if !s.unlinked {
			_ = os.Remove(s.file.Name())
		}
	}
}
