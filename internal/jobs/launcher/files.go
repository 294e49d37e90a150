package launcher

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/sys/disk"
)

// Files names the folders for jobs' logs and items. If Items is empty, jobs get no items file.
type Files struct{ Logs, Items string }

var notInName = regexp.MustCompile(`^[. ]|[. ]$|[/\\:*?"<>|{}\x00-\x1f\x7f]`)

// fileName returns name unchanged if it is safe as a file's name. Otherwise it replaces the unsafe characters
// and adds a hash, so that different names stay different: "a/b" becomes "a_b~" and 16 hex digits.
func fileName(name string) string {
	const maxLength = 200
	if name != "" && len(name) <= maxLength && !notInName.MatchString(name) && filepath.IsLocal(name) {
		return name
	}
	safe := notInName.ReplaceAllString(strings.ToValidUTF8(name[:min(len(name), maxLength/2)], ""), "_")
	return fmt.Sprintf("%s~%.8x", safe, sha256.Sum256([]byte(name)))
}

// logName returns the path of a job's log within the logs folder, with forward slashes.
func logName(j *job.Job) string { return baseName(j) + ".log" }

// itemsName is like logName, for the items file. Jobs with the same id share a log, but each has its own items file.
func itemsName(j *job.Job) string {
	if j.DuplicateID {
		return fmt.Sprint(baseName(j), "~", j.Seq, ".jl")
	}
	return baseName(j) + ".jl"
}

func baseName(j *job.Job) string {
	return path.Join(fileName(j.Project), fileName(j.Spider), fileName(j.ID))
}

// Log returns the path of a job's log.
func (f Files) Log(j *job.Job) string { return filepath.Join(f.Logs, filepath.FromSlash(logName(j))) }

// ItemsFile returns the path of a job's items file, or "" if jobs have none.
func (f Files) ItemsFile(j *job.Job) string {
	if f.Items == "" {
		return ""
	}
	return filepath.Join(f.Items, filepath.FromSlash(itemsName(j)))
}

// URLs returns the unescaped URL paths of a job's log and its items. Each is empty if this server has no such file.
func (f Files) URLs(j *job.Job) (log, items string) {
	if _, err := os.Stat(f.Log(j)); err == nil {
		log = "/logs/" + logName(j)
	}
	if _, err := os.Stat(f.ItemsFile(j)); err == nil {
		items = "/items/" + itemsName(j)
	}
	return log, items
}

// feedSizes returns the path at which an egg notes how long its own feeds were before it wrote to them.
func (f Files) feedSizes(j *job.Job) string {
	return filepath.Join(filepath.Dir(f.Log(j)), fmt.Sprint(".feeds-", j.Seq))
}

// hasRoom is replaced in tests, which cannot fill a disk.
var hasRoom = disk.HasRoom

// CheckRoom returns an error if the disk of the logs or of the items is too full for a job to start.
func (f Files) CheckRoom() error {
	const needed = 256 << 10
	for _, folder := range []string{f.Logs, f.Items} {
		if folder != "" && !hasRoom(folder, needed) {
			return fmt.Errorf("no job starts, because the disk of %s is full; free some space, and the jobs go on", folder)
		}
	}
	return nil
}

// prepare opens a job's log for appending, and returns the path for its items, where no file then exists.
func (f Files) prepare(j *job.Job) (log *os.File, items string, err error) {
	if items = f.ItemsFile(j); items != "" {
		err = os.MkdirAll(filepath.Dir(items), 0o777)
		// A file that is already there is from an earlier start. The store or the spider will give all its items again.
		if err = cmp.Or(err, disk.Remove(items)); err != nil {
			return nil, "", err
		}
	}
	if err := os.MkdirAll(filepath.Dir(f.Log(j)), 0o777); err != nil {
		return nil, "", err
	}
	log, err = os.OpenFile(f.Log(j), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	return log, items, err
}

func (f Files) remove(j *job.Job, withLog bool) error {
	if items := f.ItemsFile(j); items != "" {
		if err := disk.Remove(items); err != nil {
			return err
		}
	}
	if !withLog {
		return nil
	}
	return disk.Remove(f.Log(j))
}
