package budget

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
	"testing/iotest"
)

func TestASpoolReturnsWhatItWasGivenAndLeavesNothing(t *testing.T) {
	folder, b := t.TempDir(), New()
	t.Setenv("TMPDIR", folder)
	_, hold := b.NewHold(t.Context(), Page)
	for _, size := range []int{0, 1, blockSize, blockSize + 1, maxSpooled - 1, maxSpooled, maxSpooled + blockSize + 1} {
		want := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(want)
		for _, announced := range []int{-1, 0, size} {
			spool := hold.NewSpool(int64(announced))
			ending := spool.Fill(iotest.HalfReader(bytes.NewReader(want)), math.MaxInt64)
			if got, err := spool.Bytes(); err != nil || !errors.Is(ending, io.EOF) || !bytes.Equal(got, want) {
				t.Errorf("%d bytes, %d announced: got %d, %v, %v", size, announced, len(got), ending, err)
			}
			spool.Close()
		}
	}
	if files, _ := os.ReadDir(folder); len(files) > 0 || !b.spooled.TryAcquire(spooledBytes) {
		t.Errorf("memory is still taken, or there are files: %v", files)
	}
}

func TestASpoolWithNoFolderSaysWhatToDo(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	spool := From(t.Context()).NewSpool(-1)
	defer spool.Close()
	err := spool.Fill(bytes.NewReader(make([]byte, 2*maxSpooled)), math.MaxInt64)
	if !errors.As(err, new(FileError)) || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
}

func TestWhatIsTakenAfterReleaseGoesBack(t *testing.T) {
	b := New()
	ctx, hold := b.NewHold(t.Context(), Page)
	hold.Release()
	if err := errors.Join(hold.TakeLargeYield(ctx), hold.TakeBody(ctx, 2*SmallBody)); err != nil {
		t.Fatal(err)
	}
	if !b.yields.TryAcquire(largeYields) || !b.large[Page].TryAcquire(bodyBytes) {
		t.Error("the hold has kept a share")
	}
}

func TestTheMemoryLimitLastsAsLongAsAHugeBody(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	for _, own := range []int64{math.MaxInt64, 1 << 40} {
		debug.SetMemoryLimit(own)
		ctx, hold := New().NewHold(t.Context(), Page)
		if err := hold.TakeBody(ctx, hugeBody); err != nil {
			t.Fatal(err)
		}
		during := debug.SetMemoryLimit(-1)
		hold.Release()
		if after := debug.SetMemoryLimit(-1); after != own || (during != own) != (own == math.MaxInt64) {
			t.Errorf("the limit was %d, then %d, then %d", own, during, after)
		}
	}
}
