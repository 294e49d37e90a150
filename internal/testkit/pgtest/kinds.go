package pgtest

import (
	"path/filepath"
	"sync/atomic"
	"testing"
)

// StoreKinds are the kinds of store that every transaction must work on. Each function returns the location of a new, empty
// store.
var StoreKinds = map[string]func(testing.TB) string{
	"sqlite":    func(t testing.TB) string { return filepath.Join(t.TempDir(), "a ?odd#%20 name") },
	"postgres":  Store,
	"pgbouncer": PooledStore,
	"every write runs twice and loses its reply": func(t testing.TB) string {
		var commits atomic.Int64
		return Fresh(Shared(t).Proxy(t, func() Fault {
			return []Fault{LoseReply, LoseCommit}[commits.Add(1)%2]
		}))
	},
}
