package store

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// version returns a project's version by name, or its latest.
func (c conn) version(project, name string) (*job.Version, error) {
	latest := only[job.Version](c.sql("SELECT doc FROM versions INDEXED BY versions_latest WHERE project = ? AND latest = 1").
		text(project))
	switch {
	case latest == nil:
		return nil, job.Refusef("project '%s' not found", project)
	case name == "":
		return latest, nil
	}
	v := only[job.Version](c.sql("SELECT doc FROM versions WHERE project = ? AND name = ?").
		text(project).text(job.VersionName(name)))
	if v != nil {
		return v, nil
	}
	return nil, job.Refusef("version '%s' not found", name)
}

type versionKey struct{ project, name string }

func (t *jobTx) version(project, name string) (v *job.Version, err error) {
	key := versionKey{project, name}
	if v = t.versions[key]; v == nil {
		v, err = t.conn.version(project, name)
		t.versions[key] = v
	}
	return v, err
}

// Version returns a project's version by name or, if that is empty, its latest.
func (q *Jobs) Version(project, name string) (v *job.Version, refusal error) {
	err := q.transact(driver.Read, func(r conn) { v, refusal = r.version(project, name) })
	return v, cmp.Or(err, refusal)
}

// Projects returns the latest version of each, by name.
func (q *Jobs) Projects() ([]*job.Version, error) {
	return read(q, func(r conn, all *[]*job.Version) {
		collect(r.sql("SELECT doc FROM versions INDEXED BY versions_latest WHERE latest = 1 ORDER BY project"), all)
	})
}

// Versions returns the names of a project's, the latest last.
func (q *Jobs) Versions(project string) ([]string, error) {
	return read(q, func(r conn, names *[]string) { *names = r.versionNames(project) })
}

func (c conn) versionNames(project string) []string {
	names := []string{}
	c.sql("SELECT name FROM versions WHERE project = ?").text(project).each(func(r *row) { names = append(names, r.text()) })
	slices.SortFunc(names, job.CompareVersions)
	return names
}

func (t *jobTx) markLatest(project string) {
	if names := t.versionNames(project); len(names) > 0 {
		t.sql("UPDATE versions SET latest = 1 - latest WHERE project = ?1 AND (latest = 1) <> (name = ?2)").
			text(project).text(names[len(names)-1]).exec()
	}
}

const chunkSize = 1 << 20

// AddVersion stores a version with its bytes, in place of any with its name. Until
// its last commit it has changed nothing that can be seen.
func (q *Jobs) AddVersion(v *job.Version, content io.Reader) error {
	err := q.transact(driver.Write, func(w conn) {
		w.sql("INSERT INTO uploads VALUES (?, ?)").text(v.Upload).time(time.Now()).exec()
	})
	for n, chunk := 0, make([]byte, chunkSize); err == nil; n++ {
		size, readErr := io.ReadFull(content, chunk)
		if errors.Is(readErr, io.EOF) {
			break
		}
		err = readErr
		if err == nil || errors.Is(err, io.ErrUnexpectedEOF) {
			err = q.transact(driver.Write, func(w conn) {
				w.sql("INSERT INTO chunks VALUES (?, ?, ?)").text(v.Upload).int(n).blob(chunk[:size]).exec()
			})
		}
	}
	if err != nil {
		return err
	}
	return q.alter(func(t *jobTx) error {
		if !t.sql("UPDATE uploads SET begun = 0 WHERE name = ?").text(v.Upload).changed() {
			return errors.New("the upload took more than a day; send it again")
		}
		t.sql("INSERT INTO versions VALUES (?, ?, 0, ?, ?) ON CONFLICT (project, name) DO UPDATE SET upload = ?3, doc = ?4").
			text(v.Project).text(v.Name).text(v.Upload).text(encode(t.conn, v)).exec()
		t.markLatest(v.Project)
		return nil
	})
}

// DeleteVersion removes one version of a project or, if name is empty, all. With the
// last go the project's pending jobs and schedules. Jobs that have started keep their version.
func (q *Jobs) DeleteVersion(project, name string) error {
	const step = 500
	for first, more := true, true; more; first = false {
		var err error
		more, err = changeJobs(q, driver.BackgroundWrite, time.Now(), func(t *jobTx) (bool, error) {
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
			t.sql("DELETE FROM versions WHERE project = ?1 AND ?2 IN ('', name)").text(project).text(job.VersionName(name)).exec()
			t.markLatest(project)
			return false, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *jobTx) deleteSchedulesOf(project string) {
	for _, s := range documents[job.Schedule](t.sql("SELECT doc FROM schedules")) {
		if s.Project == project {
			t.sql("DELETE FROM schedules WHERE name = ?").text(s.Name).exec()
		}
	}
}
