package server

import "cmp"

func (s *server) addVersion(c *call) (reply, error) {
	project, version := c.need("project"), c.need("version")
	if c.upload == nil {
		c.fail("'egg' parameter is required")
	}
	if c.err != nil {
		return nil, c.err
	}
	v, err := s.shelf.Add(c.Context(), project, version, c.upload)
	if err != nil {
		return nil, err
	}
	s.Log.Info("a version was deployed", "project", project, "version", v.Name, "kind", v.Kind)
	return reply{
		member("project", project), member("version", version),
		member("spiders", len(v.Spiders)), member("spider_names", v.SpiderNames()),
	}, nil
}

func (s *server) listProjects(*call) (reply, error) {
	latest, err := s.queue.Projects()
	names := []string{}
	for _, v := range latest {
		names = append(names, v.Project)
	}
	return reply{member("projects", names)}, err
}

func (s *server) listVersions(c *call) (reply, error) {
	names, err := s.queue.Versions(c.need("project"))
	return reply{member("versions", names)}, cmp.Or(c.err, err)
}

func (s *server) listSpiders(c *call) (reply, error) {
	v, err := s.queue.Version(c.need("project"), c.params.Get("_version"))
	if err = cmp.Or(c.err, err); err != nil {
		return nil, err
	}
	return reply{member("spiders", v.SpiderNames())}, nil
}

func (s *server) delVersion(c *call) (reply, error) {
	project, version := c.need("project"), c.need("version")
	if version == "" { // which to the store would mean all
		c.fail("version '' not found")
	}
	return nil, s.remove(c, project, version)
}

func (s *server) delProject(c *call) (reply, error) { return nil, s.remove(c, c.need("project"), "") }

func (s *server) remove(c *call, project, version string) error {
	if c.err != nil {
		return c.err
	}
	defer s.shelf.Tidy()
	return s.queue.DeleteVersion(project, version)
}
