package spiderfile

import (
	_ "embed"
	"strings"

	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

//go:embed starter.yaml
var starter string

// SchemaFile is the name of the schema file that a starter spider expects in its own folder.
const SchemaFile = "spider.schema.json"

// Starter returns the text of a new spider file, which has explanatory comments and runs without changes.
func Starter(name, file string, start weburl.URL) string {
	quoted := string(rawjson.AppendString(nil, strings.ReplaceAll(string(start), "${", "$%7B")))
	return strings.NewReplacer("NAME", name, "FILE", file, "START", quoted).Replace(starter)
}
