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

// version returns a project's version by name, or its latest.
func (c conn) version(project, name string) (*job.Version, error) {
	latest := only[job.Version](c.SQL("SELECT doc FROM versions INDEXED BY versions_latest WHERE project = ? AND latest = 1").
		Text(project))
	switch {
	case latest == nil:
		return nil, job.Refusef("project '%s' not found", project)
	case name == "":
		return latest, nil
	}
	v := only[job.Version](c.SQL("SELECT doc FROM versions WHERE project = ? AND name = ?").
		Text(project).Text(job.VersionName(name)))
	if v != nil {
		return v, nil
	}
	return nil, job.Refusef("version '%s' not found", name)
}

type versionKey struct{ project, name string }

func (t *queueTx) version(project, name string) (v *job.Version, err error) {
	key := versionKey{project, name}
	if v = t.versions[key]; v == nil {
		v, err = t.conn.version(project, name)
		t.versions[key] = v
	}
	return v, err
}

// Version returns a project's version by name or, if that is empty, its latest.
func (q *Queue) Version(project, name string) (v *job.Version, refusal error) {
	err := q.transact(driver.Read, func(r conn) { v, refusal = r.version(project, name) })
	return v, cmp.Or(err, refusal)
}

// Projects returns the latest version of each, by name.
func (q *Queue) Projects() ([]*job.Version, error) {
	return read(q, func(r conn, all *[]*job.Version) {
		collect(r.SQL("SELECT doc FROM versions INDEXED BY versions_latest WHERE latest = 1 ORDER BY project"), all)
	})
}

// Versions returns the names of a project's, the latest last.
func (q *Queue) Versions(project string) ([]string, error) {
	return read(q, func(r conn, names *[]string) { *names = r.versionNames(project) })
}

func (c conn) versionNames(project string) []string {
	names := []string{}
	c.SQL("SELECT name FROM versions WHERE project = ?").Text(project).Each(func(r *sqldb.Row) { names = append(names, r.Text()) })
	slices.SortFunc(names, job.CompareVersions)
	return names
}

func (t *queueTx) markLatest(project string) {
	if names := t.versionNames(project); len(names) > 0 {
		t.SQL("UPDATE versions SET latest = 1 - latest WHERE project = ?1 AND (latest = 1) <> (name = ?2)").
			Text(project).Text(names[len(names)-1]).Exec()
	}
}

const chunkSize = 1 << 20

// AddVersion stores a version with its bytes, in place of any with its name. Until
// its last commit it has changed nothing that can be seen.
func (q *Queue) AddVersion(v *job.Version, content io.Reader) error {
	err := q.transact(driver.Write, func(w conn) {
		w.SQL("INSERT INTO uploads VALUES (?, ?)").Text(v.Upload).Time(time.Now()).Exec()
	})
	for n, chunk := 0, make([]byte, chunkSize); err == nil; n++ {
		size, readErr := io.ReadFull(content, chunk)
		if errors.Is(readErr, io.EOF) {
			break
		}
		err = readErr
		if err == nil || errors.Is(err, io.ErrUnexpectedEOF) {
			err = q.transact(driver.Write, func(w conn) {
				w.SQL("INSERT INTO chunks VALUES (?, ?, ?)").Text(v.Upload).Int(n).Blob(chunk[:size]).Exec()
			})
		}
	}
	if err != nil {
		return err
	}
	return q.alter(func(t *queueTx) error {
		if !t.SQL("UPDATE uploads SET begun = 0 WHERE name = ?").Text(v.Upload).Changed() {
			return errors.New("the upload took more than a day; send it again")
		}
		t.SQL("INSERT INTO versions VALUES (?, ?, 0, ?, ?) ON CONFLICT (project, name) DO UPDATE SET upload = ?3, doc = ?4").
			Text(v.Project).Text(v.Name).Text(v.Upload).Text(encode(t.conn, v)).Exec()
		t.markLatest(v.Project)
		return nil
	})
}

// DeleteVersion removes one version of a project or, if name is empty, all. With the
// last go the project's pending jobs and schedules. Jobs that have started keep their version.
func (q *Queue) DeleteVersion(project, name string) error {
	const step = 500
	for first, more := true, true; more; first = false {
		var err error
		more, err = changeJobs(q, driver.BackgroundWrite, time.Now(), func(t *queueTx) (bool, error) {
			names := t.versionNames(project)
			if _, err := t.version(project, name); err != nil {
				if first {
					return false, err
				}
				return false, nil
			}
			if name == "" || len(names) == 1 {
				// The jobs go first, so that a crash in between leaves a project that can be deleted again.
				pending := documents[job.Job](t.pending(project, nil, step))
				for _, j := range pending {
					t.end(j, job.Cancelled, "its project was deleted")
					t.save(j)
				}
				if len(pending) == step {
					return true, nil
				}
				t.deleteSchedulesOf(project)
			}
			t.SQL("DELETE FROM versions WHERE project = ?1 AND ?2 IN ('', name)").Text(project).Text(job.VersionName(name)).Exec()
			t.markLatest(project)
			return false, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *queueTx) deleteSchedulesOf(project string) {
	for _, s := range documents[job.Schedule](t.SQL("SELECT doc FROM schedules")) {
		if s.Project == project {
			t.SQL("DELETE FROM schedules WHERE name = ?").Text(s.Name).Exec()
		}
	}
}
