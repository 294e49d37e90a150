package dashboard

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/jobs/project"
	"github.com/dogged-crawler/dogged/internal/spider/spiderfile"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// projectPages list the projects, and deploy them.
type projectPages struct{ *Config }

const deployPath = "/projects/deploy"

type projectsPage struct {
	Form     form
	Projects []*job.Version
	Paging   paging
}

func (p projectPages) list(r request) (view, error) {
	if !r.Params.Has("version") { // since the form has the name, a second click makes no second version
		r.Params.Set("version", project.DefaultVersion(time.Now()))
	}
	projects, err := p.Queue.Projects.Latest()
	data := projectsPage{Form: formOf(r)}
	data.Projects, data.Paging = pageOf(r, "from", projects, pageSize)
	return data.Form.page("projects", data), err
}

func (p projectPages) deploy(r request) (view, error) {
	err := r.Read(r.writer, p.Projects.NewUploadFile, p.MaxUpload)
	name := cmp.Or(r.text("project"), project.NameOfFile(r.UploadName))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		err = job.InputErrorf("it is larger than %d bytes; start the server with a higher --max-upload", p.MaxUpload)
	case err != nil:
	case r.Upload == nil || r.UploadName == "":
		err = job.InputErrorf("choose a file")
	case job.CheckProject(name) != nil:
		err = job.FieldErrorf("project", "a project's name has 1 to 200 bytes, and no slash")
	case spiderfile.IsFile(r.UploadName):
		err = project.ZipSpiderFile(r.Upload, r.UploadName)
	}
	var v *job.Version
	if err == nil {
		v, err = p.Projects.Add(r.Context(), name, cmp.Or(r.text("version"), project.DefaultVersion(time.Now())), r.Upload)
	}
	if err != nil {
		if err := formOf(r).addProblem(err, "egg"); err != nil {
			return view{}, err
		}
		return p.list(r)
	}
	p.Log.Info("a version was deployed", "project", name, "version", v.Name, "kind", v.Kind)
	follows := "Jobs that start from now on run it"
	if warning := p.Projects.NotLatestWarning(v); warning != "" {
		follows = "But " + warning
	}
	spiders := human.Plural(int64(len(v.Spiders)), "spider")
	return redirect("/projects", "Version %s of %s is deployed, with %s. %s.", v.Name, name, spiders, follows), nil
}

type versionsPage struct {
	Project  string
	Versions []string
	Paging   paging
	// Count is how many versions there are. The last one is not offered for deletion, since the project would go with it.
	Count int
}

func (p projectPages) versions(r request) (view, error) {
	names, err := p.Queue.Projects.VersionNames(r.Params.Get("project"))
	slices.Reverse(names)
	data := versionsPage{Project: r.Params.Get("project"), Count: len(names)}
	data.Versions, data.Paging = pageOf(r, "from", names, pageSize)
	return page("versions", data), err
}

func (p projectPages) deleteVersion(r request) (view, error) {
	name, version := r.Params.Get("project"), r.Params.Get("version")
	next := "/versions?project=" + url.QueryEscape(name)
	names, err := p.Queue.Projects.VersionNames(name)
	if err == nil && len(names) == 1 && names[0] == version {
		return redirect(next, "Version %s was kept, because it is the only one left.", version), nil
	}
	if slices.Contains(names, version) { // otherwise a first click has deleted it
		err = p.Queue.Projects.DeleteVersion(name, version)
		p.Projects.Prune()
	}
	return redirect(next, "Version %s is deleted. Jobs that have started keep it, and pending jobs that ask for it will fail.", version), err
}
