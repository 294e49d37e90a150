package dashboard

import (
	"cmp"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
)

// schedulePages list the schedules, and pause, run and remove them.
type schedulePages struct{ *Config }

func redirectToSchedules(s *job.Schedule) view {
	if s.Paused {
		return redirect("/schedules", "The schedule %s is paused. It adds no job until you resume it, and its jobs so far go on.", s.Name)
	}
	return redirect("/schedules", "The schedule %s is next due at %s.", s.Name, zonedClock(s.In(s.Next)))
}

type scheduleView struct {
	job.ScheduleEntry
	Times []time.Time
	// LastState is that of the last job that the schedule has added.
	LastState string
}

type schedulesPage struct {
	Schedules []scheduleView
	Paging    paging
}

func (p schedulePages) list(r request) (view, error) {
	all, err := p.Queue.Schedules.All()
	var data schedulesPage
	all, data.Paging = pageOf(r, "from", all, pageSize)
	for _, s := range all {
		v := scheduleView{ScheduleEntry: s.Entry()}
		v.LastFired = s.In(s.LastFired)
		for next := s.Next; len(v.Times) < 3 && !next.IsZero(); next, _ = s.NextAfter(next) { // an error gives no time
			v.Times = append(v.Times, s.In(next))
		}
		last, lastErr := p.Queue.Job(s.LastJob)
		if err = cmp.Or(err, lastErr); last != nil {
			v.LastState = last.State.String()
		}
		data.Schedules = append(data.Schedules, v)
	}
	return page("schedules", data), err
}

func (p schedulePages) pause(r request) (view, error) {
	s, err := p.Queue.Schedules.Pause(r.Params.Get("schedule"), !r.Params.Has("resume"))
	if err != nil {
		return view{}, err
	}
	return redirectToSchedules(s), nil
}

func (p schedulePages) runNow(r request) (view, error) {
	j, err := p.Queue.Schedules.Run(r.Params.Get("schedule"), cut(100, r.text("token")))
	if isInputError(err) {
		return redirect("/schedules", "No job was added: %v.", err), nil
	} else if err != nil {
		return view{}, err
	}
	return redirectToJob(j), nil
}

func (p schedulePages) remove(r request) (view, error) {
	err := p.Queue.Schedules.Delete(r.Params.Get("schedule"))
	if isInputError(err) { // a first click has removed it
		err = nil
	}
	return redirect("/schedules", "The schedule was removed. The jobs that it has added stay."), err
}
