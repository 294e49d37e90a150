package frontier

import (
	"fmt"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestHeldHostsAreBoundedAndNoneIsForgotten(t *testing.T) {
	const hosts, maxHosts = 100, 16
	q, now := newQueue(), time.Now()
	f := New(q, Config{Limits: func(string) HostLimits { return HostLimits{Concurrency: 1} }, MaxHosts: maxHosts}, now)
	f.SetSeedLimit(&crawl.QueueEntry{Position: 1}, now)
	for i := range hosts {
		f.AddArrivals(q.add(fmt.Sprint("h", i), 0), now)
		if slot, err := f.Next(now); slot != nil || err != nil {
			t.Fatalf("%+v, %v", slot, err)
		}
	}
	if len(f.hosts) > 2*maxHosts {
		t.Errorf("%d hosts are in memory", len(f.hosts))
	}
	f.SetSeedLimit(&crawl.QueueEntry{Position: hosts + 1}, now)
	for want := int64(1); want <= hosts; want++ {
		if slot, err := f.Next(now); slot == nil || slot.ID != want {
			t.Fatalf("%+v, %v; want request %d", slot, err, want)
		}
	}
}
