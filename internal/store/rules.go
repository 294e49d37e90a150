package store

import (
	"bytes"
	"encoding/json"
	"reflect"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// The rules and the invocation are kept in the spider's state, under these names.
const rulesName, invocationName = "\x01rules", "\x01invocation"

// SaveInvocation stores how the run that has begun was started.
func (c spiderState) SaveInvocation(invocation *crawl.Invocation) error {
	encoded, _ := json.Marshal(invocation) // it has only strings and JSON
	if stored, err := c.State(invocationName); err != nil || bytes.Equal(stored, encoded) {
		return err
	}
	return c.set(invocationName, encoded)
}

// Invocation returns how the last run was started.
// It is empty for a Scrapy spider, and for a crawl that only release 0.1.0 has run.
func (c spiderState) Invocation() (invocation crawl.Invocation, _ error) {
	encoded, err := c.State(invocationName)
	if err != nil || encoded == nil {
		return invocation, err
	}
	return invocation, json.Unmarshal(encoded, &invocation)
}

// SaveRules stores the rules of the run that has begun.
func (c spiderState) SaveRules(rules *crawl.Rules) error {
	var old crawl.Rules
	stored, err := c.State(rulesName)
	isSameWindow := json.Unmarshal(stored, &old) == nil && old.Window == rules.Window
	rules.HaveChanged = isSameWindow && old.HaveChanged
	if err != nil || reflect.DeepEqual(old, *rules) {
		return err
	}
	rules.HaveChanged = isSameWindow
	encoded, _ := json.Marshal(rules) // it has only strings, numbers and switches
	return c.set(rulesName, encoded)
}

// Rules returns nil if no run has saved any. The start URLs include those to which seeds were redirected.
func (c spiderState) Rules() (rules *crawl.Rules, _ error) {
	encoded, err := c.State(rulesName)
	if err != nil || encoded == nil {
		return nil, err
	}
	if err := json.Unmarshal(encoded, &rules); err != nil {
		return nil, err
	}
	added, err := sqldb.Read(c.db, func(conn sqldb.Conn, urls *[]string) { *urls = readAddedScope(conn) })
	rules.StartURLs = append(rules.StartURLs, added...)
	return rules, err
}
