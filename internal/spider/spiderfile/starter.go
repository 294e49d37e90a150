package spiderfile

import (
	_ "embed"
	"strings"

	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

//go:embed starter.yaml
var starter string

// SchemaFile is the name by which a starter refers to the schema beside it.
const SchemaFile = "spider.schema.json"

// Starter returns a commented spider file that runs as it is.
func Starter(name, file string, start weburl.URL) string {
	quoted := string(rawjson.AppendString(nil, strings.ReplaceAll(string(start), "${", "$%7B")))
	return strings.NewReplacer("NAME", name, "FILE", file, "START", quoted).Replace(starter)
}
