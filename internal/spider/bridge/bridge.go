// Package bridge lets package cli run a user's spider without package dogged
// having to export the means, which would then be promised for good.
package bridge

import "github.com/dogged-crawler/dogged/internal/spider"

// Compile converts a *dogged.Spider, a type that this package cannot name.
// Package dogged sets it.
var Compile func(spider any) (*spider.Spider, error)
