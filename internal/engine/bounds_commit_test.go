package engine

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/budget"
)

// hugePages takes the whole budget for each page, and reports on a channel when it has got it.
type hugePages chan int64

func (got hugePages) Visit(ctx context.Context, t *Task) {
	if budget.From(ctx).TakeBody(ctx, 1<<30) == nil {
		got <- t.Request.ID
	}
}

func TestALargePageKeepsItsRoomUntilItIsCommitted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, events := make(hugePages, 2), make(chan event, 2)
		w := newWorker(t.Context(), &Config{}, nil)
		w.Pages = got
		for id := range int64(2) {
			go w.do(t.Context(), &Task{Request: &crawl.Request{ID: id}, loop: mailbox{events: events}})
		}
		for want := 1; want <= 2; want++ {
			synctest.Wait()
			if len(got) != want {
				t.Fatalf("%d pages have had room, want %d", len(got), want)
			}
			close((<-events).(commitAwaited).committed)
		}
	})
}
