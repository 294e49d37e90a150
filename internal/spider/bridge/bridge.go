// Package bridge lets package cli compile a user's spider. It exists so that package dogged need not export a function for
// that, which would become part of its public API.
package bridge

import "github.com/dogged-crawler/dogged/internal/spider"

// Compile converts a *dogged.Spider to a compiled spider. Package dogged sets this variable. The parameter is untyped because
// importing package dogged here would make a cycle.
var Compile func(spider any) (*spider.Spider, error)
