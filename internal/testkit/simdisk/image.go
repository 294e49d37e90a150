package simdisk

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

// Loss is a model of which unsynced changes survive a power loss.
type Loss string

// The models of power loss.
const (
	OnlySynced   Loss = "only what was synced"
	RandomBlocks Loss = "random blocks and names"
	TornTails    Loss = "torn tails"
	ZeroTails    Loss = "zero-filled tails"
	NamesUndone  Loss = "all data, and no unsynced name"
)

// Losses lists every [Loss].
var Losses = []Loss{OnlySynced, RandomBlocks, TornTails, ZeroTails, NamesUndone}

const sectorSize = 512

// node is a file or a folder. It holds the state at the last sync, and the changes made since.
type node struct {
	data   []byte
	writes []disk.Op

	names, syncedNames map[string]*node // nil in a file
	nameChanges        []map[string]*node
}

func newFolder() *node { return &node{names: map[string]*node{}, syncedNames: map[string]*node{}} }

// changeNames changes several entries of a folder atomically. A name that maps to nil is removed.
func (n *node) changeNames(change map[string]*node) {
	applyNames(n.names, change)
	n.nameChanges = append(n.nameChanges, change)
}

func applyNames(names, change map[string]*node) {
	maps.Copy(names, change)
	maps.DeleteFunc(names, func(_ string, n *node) bool { return n == nil })
}

func applyWrite(data []byte, op disk.Op) []byte {
	end := int(op.Offset) + len(op.Data)
	data = append(data, make([]byte, max(0, end-len(data)))...)
	copy(data[op.Offset:], op.Data)
	if op.Kind == disk.Truncate {
		return data[:end]
	}
	return data
}

// Image writes to the empty folder into the files that a power loss would leave after the first k changes.
func (d *Disk) Image(into string, k int, loss Loss, random *rand.Rand) error {
	root := newFolder()
	find := func(path string) *node {
		n := root
		for name := range strings.SplitSeq(strings.TrimPrefix(path, d.root), string(filepath.Separator)) {
			if name != "" && n != nil {
				n = n.names[name]
			}
		}
		return n
	}
	for _, e := range d.log[:k] {
		if !strings.HasPrefix(e.Path, d.root) {
			continue
		}
		n, parent, name := find(e.Path), find(filepath.Dir(e.Path)), filepath.Base(e.Path)
		switch {
		case e.Kind == disk.Create && n == nil:
			parent.changeNames(map[string]*node{name: {}})
		case e.Kind == disk.Mkdir:
			parent.changeNames(map[string]*node{name: newFolder()})
		case n == nil:
		case e.Kind == disk.Unlink:
			parent.changeNames(map[string]*node{name: nil})
		case e.Kind == disk.Move && filepath.Dir(e.Path) == filepath.Dir(e.To):
			parent.changeNames(map[string]*node{name: nil, filepath.Base(e.To): n})
		case e.Kind == disk.Move:
			parent.changeNames(map[string]*node{name: nil})
			find(filepath.Dir(e.To)).changeNames(map[string]*node{filepath.Base(e.To): n})
		case e.Kind == disk.Write || e.Kind == disk.Truncate:
			n.writes = append(n.writes, e.Op)
		case e.Kind == disk.Sync:
			for _, op := range n.writes {
				if !e.failed || op.Kind == disk.Truncate {
					n.data = applyWrite(n.data, op)
				}
			}
			n.writes = nil
		case e.Kind == disk.SyncDir && !e.failed:
			n.syncedNames, n.nameChanges = maps.Clone(n.names), nil
		}
	}
	return root.restore(into, loss, random)
}

func (n *node) restore(path string, loss Loss, random *rand.Rand) error {
	if n.names == nil {
		return os.WriteFile(path, n.content(loss, random), 0o600)
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	names := maps.Clone(n.syncedNames)
	for _, change := range n.nameChanges {
		if loss == TornTails || loss == ZeroTails || loss == RandomBlocks && random.IntN(2) == 0 {
			applyNames(names, change)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if err := names[name].restore(filepath.Join(path, name), loss, random); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) content(loss Loss, random *rand.Rand) []byte {
	data := bytes.Clone(n.data)
	tornAt := random.IntN(len(n.writes) + 1)
	for i, op := range n.writes {
		switch {
		case loss == NamesUndone || loss == TornTails && i < tornAt:
			data = applyWrite(data, op)
		case loss == TornTails && i == tornAt:
			op.Data = op.Data[:random.IntN(len(op.Data)+1)]
			data = applyWrite(data, op)
		case loss == ZeroTails: // the length reached the disk, and the data did not
			op.Offset, op.Data = op.Offset+int64(len(op.Data)), nil
			data = applyWrite(data, op)
		case loss == RandomBlocks:
			for first := true; first || len(op.Data) > 0; first = false {
				block := op
				block.Data = op.Data[:min(len(op.Data), sectorSize-int(op.Offset%sectorSize))]
				if random.IntN(2) == 0 {
					data = applyWrite(data, block)
				}
				op.Offset, op.Data = op.Offset+int64(len(block.Data)), op.Data[len(block.Data):]
			}
		}
	}
	return data
}
