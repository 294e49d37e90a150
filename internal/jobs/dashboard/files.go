package dashboard

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"
)

// files serves a folder. Every file is sent as plain text or JSON, so that a browser never runs a
// crawled page. A folder's listing has the layout that ScrapydWeb's regular expressions expect.
func (c *Config) files(prefix, folder string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		file, err := os.OpenInRoot(folder, path.Join(".", strings.TrimPrefix(r.URL.Path, prefix)))
		if err != nil {
			c.notFound(w, r)
			return
		}
		defer file.Close()
		info, err := file.Stat()
		switch slash := strings.HasSuffix(r.URL.Path, "/"); {
		case err != nil || slash && !info.IsDir():
			c.notFound(w, r)
		case !info.IsDir():
			kind, coding := contentTypeOf(info.Name())
			w.Header().Set("Content-Type", kind+"; charset=utf-8")
			if coding != "" {
				w.Header().Set("Content-Encoding", coding)
			}
			w.Header().Set("Cache-Control", "no-cache")
			// Last-Modified is left out: it counts whole seconds, and a log can grow within one.
			http.ServeContent(w, r, "", time.Time{}, file)
		case !slash:
			http.Redirect(w, r, c.base(r)+r.URL.EscapedPath()+"/", http.StatusFound)
		default:
			entries, err := fs.ReadDir(os.DirFS(file.Name()), ".")
			c.show(w, r, page("folder", folderPage{r.URL.Path, folderRows(entries)}), err)
		}
	}
}

func contentTypeOf(name string) (kind, coding string) {
	if plain, packed := strings.CutSuffix(name, ".gz"); packed {
		name, coding = plain, "gzip"
	}
	if path.Ext(name) == ".json" {
		return "application/json", coding
	}
	return "text/plain", coding
}

type folderPage struct {
	Path string
	Rows []folderRow
}

type folderRow struct{ Class, Name, Link, Size, Modified, Type, Coding string }

func folderRows(entries []fs.DirEntry) (rows []folderRow) {
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || strings.HasPrefix(entry.Name(), ".") { // an error means that the file has just been removed
			continue
		}
		kind, coding := contentTypeOf(entry.Name())
		row := folderRow{
			Class: []string{"odd", "even"}[len(rows)%2], Name: entry.Name(),
			Link: strings.ReplaceAll(url.PathEscape(entry.Name()), ":", "%3A"),
			Size: shortSize(info.Size()), Modified: info.ModTime().Format("2006-01-02 15:04"), Type: "[" + kind + "]",
		}
		if coding != "" {
			row.Coding = "[" + coding + "]"
		}
		if entry.IsDir() {
			row.Name, row.Link, row.Size, row.Type = row.Name+"/", row.Link+"/", "", "[Directory]"
		}
		rows = append(rows, row)
	}
	return rows
}

func shortSize(n int64) string {
	unit := 0
	for ; n >= 1024 && unit < 3; n /= 1024 {
		unit++
	}
	return fmt.Sprintf("%d%c", n, "BKMG"[unit])
}
