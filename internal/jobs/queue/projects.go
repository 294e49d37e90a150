package queue

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// Projects are the versions that a queue's jobs can run, and the uploads that hold their content.
type Projects struct{ queue *Queue }

// readVersion returns a project's version by name or, if name is empty, its latest.
func readVersion(c conn, project, name string) (*job.Version, error) {
	const selectLatest = "SELECT doc FROM versions INDEXED BY versions_latest WHERE project = ? AND latest = 1"
	latest := firstDocument[job.Version](c.SQL(selectLatest).Text(project))
	switch {
	case latest == nil:
		return nil, job.FieldErrorf(job.SpiderField, "project '%s' not found", project)
	case name == "":
		return latest, nil
	}
	named := c.SQL("SELECT doc FROM versions WHERE project = ? AND name = ?").Text(project).Text(job.VersionName(name))
	if v := firstDocument[job.Version](named); v != nil {
		return v, nil
	}
	return nil, versionNotFound(name)
}

func versionNotFound(name string) error {
	return job.FieldErrorf(job.VersionField, "version '%s' not found", name)
}

// versionCache reads each version once in a transaction, however many jobs ask for it.
// It does not see what that transaction changes afterwards.
type versionCache struct {
	conn  conn
	byKey map[versionKey]*job.Version
}

type versionKey struct{ project, name string }

func newVersionCache(c conn) versionCache { return versionCache{c, map[versionKey]*job.Version{}} }

// resolve returns the version that would run a spec now, or the reason why the spec cannot run. extraCheck may be nil.
func (c versionCache) resolve(spec *job.Spec, extraCheck func(*job.Version, *job.Spec) error) (v *job.Version, err error) {
	key := versionKey{spec.Project, spec.Version}
	if v = c.byKey[key]; v == nil {
		if v, err = readVersion(c.conn, spec.Project, spec.Version); err != nil {
			return nil, err
		}
		c.byKey[key] = v
	}
	if err = v.Check(spec); err == nil && extraCheck != nil {
		err = extraCheck(v, spec)
	}
	return v, err
}

// Version returns a project's version by name or, if name is empty, its latest.
func (p Projects) Version(project, name string) (v *job.Version, bodyErr error) {
	err := p.queue.transact(driver.Read, func(r conn) { v, bodyErr = readVersion(r, project, name) })
	return v, cmp.Or(err, bodyErr)
}

// Latest returns the latest version of each project, sorted by the project's name.
func (p Projects) Latest() ([]*job.Version, error) {
	return read(p.queue, func(r conn, all *[]*job.Version) {
		collect(r.SQL("SELECT doc FROM versions INDEXED BY versions_latest WHERE latest = 1 ORDER BY project"), all)
	})
}

// VersionNames returns the names of a project's uploaded versions, with the latest last.
func (p Projects) VersionNames(project string) ([]string, error) {
	return read(p.queue, func(r conn, names *[]string) {
		*names = slices.DeleteFunc(readVersionNames(r, project), func(name string) bool { return name == job.FromConfig })
	})
}

func readVersionNames(c conn, project string) []string {
	names := []string{}
	c.SQL("SELECT name FROM versions WHERE project = ?").Text(project).
		Each(func(r *sqldb.Row) { names = append(names, r.Text()) })
	job.SortVersions(names)
	return names
}

func markLatest(c conn, project string) {
	if names := readVersionNames(c, project); len(names) > 0 {
		c.SQL("UPDATE versions SET latest = 1 - latest WHERE project = ?1 AND (latest = 1) <> (name = ?2)").
			Text(project).Text(names[len(names)-1]).Exec()
	}
}

// AddVersion stores a version and its content, replacing any version with the same name. The content
// is written in several transactions, but readers see no change until the last one commits.
func (p Projects) AddVersion(v *job.Version, content io.Reader) error {
	if err := p.writeUpload(v.Upload, content); err != nil {
		return err
	}
	return p.queue.change(func(t *queueTx) error {
		if !t.SQL("UPDATE uploads SET begun = 0 WHERE name = ?").Text(v.Upload).Changed() {
			return errors.New("the upload took more than a day; send it again")
		}
		t.SQL("INSERT INTO versions VALUES (?, ?, 0, ?, ?) ON CONFLICT (project, name) DO UPDATE SET upload = ?3, doc = ?4").
			Text(v.Project).Text(v.Name).Text(v.Upload).Text(encode(t.conn, v)).Exec()
		markLatest(t.conn, v.Project)
		return nil
	})
}

// DeleteVersion removes one version of a project or, if name is empty, all of them. Removing the last version
// also cancels the project's pending jobs and deletes its schedules. Jobs that have started keep their version.
func (p Projects) DeleteVersion(project, name string) error {
	const jobsPerTransaction = 500
	for first, more := true, true; more; first = false {
		var err error
		more, err = changeJobs(p.queue, driver.BackgroundWrite, time.Now(), func(t *queueTx) (bool, error) {
			names := readVersionNames(t.conn, project)
			if _, err := readVersion(t.conn, project, name); err != nil {
				switch {
				case !first:
					return false, nil
				case name != "": // as in Scrapyd, also if the project is what is missing
					return false, versionNotFound(name)
				}
				return false, err
			}
			if name == "" || len(names) == 1 {
				// The jobs are cancelled first, so that after a crash the project still exists and the deletion can be repeated.
				pending := documents[job.Job](t.pending(project, nil, jobsPerTransaction))
				for _, j := range pending {
					t.end(j, job.Cancelled, "its project was deleted")
					t.save(j)
				}
				if len(pending) == jobsPerTransaction {
					return true, nil
				}
				deleteSchedulesOf(t.conn, project)
			}
			t.SQL("DELETE FROM versions WHERE project = ?1 AND ?2 IN ('', name)").Text(project).Text(job.VersionName(name)).Exec()
			markLatest(t.conn, project)
			return false, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
