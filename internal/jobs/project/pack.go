package project

import (
	"archive/zip"
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gopkg.in/ini.v1"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/spider/spiderfile"
	"github.com/dogged-crawler/dogged/internal/text/charset"
)

// The files of an egg that dogged reads.
const (
	entryPoints = "EGG-INFO/entry_points.txt"  // names the module of its settings
	codeFolder  = "EGG-INFO/dogged_folder.txt" // if present, names a folder outside the egg that has its code
)

// DefaultVersion returns the name that scrapyd-deploy would give to a version.
func DefaultVersion(now time.Time) string { return strconv.FormatInt(now.Unix(), 10) }

// DefaultName returns the name for the project in a file or a folder.
func DefaultName(path string) string {
	if config, err := readScrapyConfig(path); err == nil && config.Section("deploy").Key("project").String() != "" {
		return config.Section("deploy").Key("project").String()
	}
	return NameOfFile(filepath.Base(path))
}

// NameOfFile returns the name for the project in a file: shop for shop.yaml and for shop-1.0-py3.11.egg.
func NameOfFile(file string) string {
	if filepath.Ext(file) == ".egg" {
		file, _, _ = strings.Cut(file, "-")
		return strings.TrimSuffix(file, ".egg")
	}
	return strings.TrimSuffix(file, filepath.Ext(file))
}

func readScrapyConfig(folder string) (*ini.File, error) {
	data, err := os.ReadFile(filepath.Join(folder, "scrapy.cfg"))
	if err != nil {
		return nil, err
	}
	return ParseConfig(filepath.Join(folder, "scrapy.cfg"), data)
}

// ParseConfig reads a file of Scrapy's or Scrapyd's by the rules of Python's configparser.
func ParseConfig(name string, data []byte) (*ini.File, error) {
	parsed, err := ini.LoadSources(ini.LoadOptions{
		InsensitiveKeys: true, IgnoreInlineComment: true, IgnoreContinuation: true, PreserveSurroundedQuote: true,
	}, []byte(charset.DecodeFile(data)))
	if err != nil { // the parser's message would quote the line, which may hold a password
		return nil, job.InputErrorf("%s has a line that is neither [SECTION] nor KEY = VALUE", name)
	}
	return parsed, nil
}

// Pack writes what is at a path as an upload. A Scrapy project's folder becomes an egg, and a spider file or any other folder
// becomes a zip. Any other file is copied unchanged.
func Pack(out io.Writer, path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() && !spiderfile.IsFile(path) {
		return cmp.Or(err, copyFile(out, path))
	}
	archive := zip.NewWriter(out)
	if !info.IsDir() {
		return cmp.Or(addTree(archive, filepath.Dir(path), filepath.Base(path)), archive.Close())
	}
	config, err := readScrapyConfig(path)
	if os.IsNotExist(err) {
		return cmp.Or(addTree(archive, path, "."), archive.Close())
	} else if err != nil {
		return err
	}
	return cmp.Or(addScrapyProject(archive, path, config), archive.Close())
}

// addScrapyProject adds a folder's Python packages, with all their files, and the modules beside them. It leaves out the other
// files, since they are mostly what earlier crawls have written.
func addScrapyProject(archive *zip.Writer, folder string, config *ini.File) error {
	key := cmp.Or(os.Getenv("SCRAPY_PROJECT"), "default")
	module := config.Section("settings").Key(key).String()
	if module == "" {
		return job.InputErrorf("scrapy.cfg names no settings; give it a section [settings] with %s = NAME.settings", key)
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		name := entry.Name()
		_, initErr := os.Stat(filepath.Join(folder, name, "__init__.py"))
		isPackage := initErr == nil || strings.HasPrefix(module, name+".")
		if err == nil && (isPackage || filepath.Ext(name) == ".py") {
			err = addTree(archive, folder, name)
		}
	}
	return cmp.Or(err, addEntryPoints(archive, module))
}

// addTree adds the file or the folder that is at root within a folder.
func addTree(archive *zip.Writer, folder, root string) error {
	return fs.WalkDir(os.DirFS(folder), root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// Hidden files, such as .git, .env and a store, are left out.
		switch skip := name != root && strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__pycache__"; {
		case skip && entry.IsDir():
			return fs.SkipDir
		case skip || entry.IsDir():
			return nil
		}
		file, err := archive.Create(name)
		if err != nil {
			return err
		}
		return copyFile(file, filepath.Join(folder, name))
	})
}

func addEntryPoints(archive *zip.Writer, settingsModule string) error {
	return addText(archive, entryPoints, "[scrapy]\nsettings = "+settingsModule+"\n")
}

func addText(archive *zip.Writer, name, text string) error {
	file, err := archive.Create(name)
	if err == nil {
		_, err = io.WriteString(file, text)
	}
	return err
}

// ZipSpiderFile replaces the content of an upload, which is a single spider file, with a zip that has it under a name.
func ZipSpiderFile(upload *os.File, name string) error {
	text, err := io.ReadAll(wholeFile(upload))
	if err = cmp.Or(err, upload.Truncate(0)); err != nil {
		return err
	}
	archive := zip.NewWriter(io.NewOffsetWriter(upload, 0))
	return cmp.Or(addText(archive, name, string(text)), archive.Close())
}

func copyFile(out io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(out, file)
	return err
}
