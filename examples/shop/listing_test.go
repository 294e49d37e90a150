package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged"
)

func TestReadDetails(t *testing.T) {
	const saved = `<h1>Kettle</h1><p class="price">1.234,50 €</p><p class="added">Added on 03/04/2030</p>`
	sample := dogged.Sample{Label: "product", Body: []byte(saved), Data: card{SKU: "P1"}}
	trial, err := dogged.Try(t.Context(), listing, sample)
	if err != nil {
		t.Fatal(err)
	}
	if got := trial.Items[0].Value.(details); got.SKU != "P1" || got.Price != "1234.50" || got.Added != "2030-04-03" {
		t.Errorf("%+v", got)
	}
	if !slices.Contains(trial.Unmatched, ".tag") {
		t.Errorf("unmatched: %q", trial.Unmatched)
	}

	sample.Body = []byte(strings.Replace(saved, "1.234,50", "1.234", 1))
	if _, err := dogged.Try(t.Context(), listing, sample); err == nil {
		t.Error("a price that can be read in two ways was taken")
	}
}

func TestReadShelf(t *testing.T) {
	saved := []byte(`<div class="card" data-sku="P7"><a href="7">Kettle</a><span class="rank">No. 1,200</span></div>`)
	trial, err := dogged.Try(t.Context(), listing, dogged.Sample{URL: "https://shop.test/all/", Body: saved})
	if err != nil || len(trial.Requests) != 1 || trial.Requests[0].URL != "https://shop.test/all/7" {
		t.Errorf("%+v, %v", trial, err)
	}
}
