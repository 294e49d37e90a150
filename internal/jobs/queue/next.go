package queue

import (
	"cmp"
	"slices"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// The two queries test for "pending" in different ways, so that each matches only the partial index that is meant for it.
const (
	selectNext = `SELECT doc FROM jobs INDEXED BY jobs_next WHERE state = :pending
		AND (lane, rank, place) > (?1, ?2, ?3) ORDER BY lane, rank, place LIMIT ?4 + 0`
	selectNextInProject = `SELECT doc FROM jobs INDEXED BY jobs_next_of
		WHERE state < :running AND project = ?5 AND (lane, rank, place) > (?1, ?2, ?3)
		ORDER BY lane, rank, place LIMIT ?4 + 0`
)

// pending selects pending jobs in the order of the queue, from the job that follows after or, if after
// is nil, from the first. An empty project means all projects.
func (c conn) pending(project string, after *job.Job, limit int) sqldb.Query {
	after = cmp.Or(after, &job.Job{Lane: -1})
	bind := func(text string) sqldb.Query {
		return c.SQL(text).Int(int(after.Lane)).Int64(rankOf(after.Priority)).Int64(after.Position).Int(limit)
	}
	if project == "" {
		return bind(selectNext)
	}
	return bind(selectNextInProject).Text(project)
}

// nextJobs returns the first pending jobs, in the order in which they would start. Once a project has reached its share, the
// jobs of other projects go ahead of its own. The jobs earlier in the result count towards the shares, as if they had started.
func (c conn) nextJobs(shares job.Shares, running []*job.Job, limit int) []*job.Job {
	slotsUsed := map[string]int{}
	for _, j := range running {
		slotsUsed[j.Project]++
	}
	mustYield := func(j *job.Job) bool {
		return j.Lane != job.LaneResumed && shares.Reached(j.Project, slotsUsed[j.Project])
	}
	jobs := documents[job.Job](c.pending("", nil, limit))
	if len(shares) == 0 || len(jobs) == 0 || limit == 1 && !mustYield(jobs[0]) {
		return jobs
	}
	var projects []string
	c.SQL("SELECT project FROM job_counts WHERE state = :pending AND n > 0").Each(func(r *sqldb.Row) {
		projects = append(projects, r.Text())
	})
	jobs = nil
	for _, project := range projects {
		collect(c.pending(project, nil, min(limit, 1+20*limit/len(projects))), &jobs)
	}
	c.Wait()
	slices.SortFunc(jobs, func(a, b *job.Job) int {
		return cmp.Or(cmp.Compare(a.Lane, b.Lane), cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Position, b.Position))
	})
	var ordered []*job.Job
	for len(ordered) < limit && len(jobs) > 0 {
		i := max(0, slices.IndexFunc(jobs, func(j *job.Job) bool { return j.Lane != job.LaneBlocked && !mustYield(j) }))
		slotsUsed[jobs[i].Project]++
		ordered = append(ordered, jobs[i])
		jobs = slices.Delete(jobs, i, i+1)
	}
	return ordered
}
