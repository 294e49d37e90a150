package dogged_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged"
)

func TestItemsHasTheViewsOfExport(t *testing.T) {
	site, options, remove := sampleSite(map[string]string{"/": "x"})
	defer remove()
	type price struct{ Euros int }
	for window, prices := range []map[string]int{{"tea": 1, "jam": 2, "pie": 3}, {"tea": 1, "jam": 5}} {
		options.Window = fmt.Sprint("w", window)
		emit := func(_ context.Context, p *dogged.Page) error {
			for name, euros := range prices {
				_ = p.Emit("price", name, price{euros})
			}
			return nil
		}
		spider := &dogged.Spider{Name: "s", Start: []string{site}, Handlers: dogged.Handlers{"start": emit}}
		if _, err := dogged.Run(t.Context(), spider, options); err != nil {
			t.Fatal(err)
		}
	}
	for view, want := range map[dogged.View]string{
		{}:               "jam 5,pie 3,tea 1",
		{Window: "w0"}:   "jam 2,pie 3,tea 1",
		{History: true}:  "jam 2,jam 5,pie 3,tea 1,tea 1",
		{Changes: true}:  "jam 5 changed,pie 3 removed",
		{Type: "prices"}: `no item has the type "prices"; did you mean "price"?`,
	} {
		view.Store, view.Name = options.Store, "s"
		var got []string
		for item, err := range dogged.Items[price](t.Context(), view) {
			if err != nil {
				got = append(got, err.Error())
			} else {
				got = append(got, strings.TrimSpace(fmt.Sprint(item.Key, " ", item.Value.Euros, " ", item.Change)))
			}
		}
		if slices.Sort(got); strings.Join(got, ",") != want {
			t.Errorf("%+v: got %q, want %s", view, got, want)
		}
	}
}
