package spiderfile

import (
	"github.com/goccy/go-yaml/ast"

	"github.com/dogged-crawler/dogged/internal/extract"
)

func (r *fieldReader) readNext(n ast.Node) *pagination {
	p, methods := &pagination{}, 0
	if r.isShorthand(n) {
		p.link = r.readSelector(n, extract.Compile)
		return p
	}
	method := func(read func(ast.Node)) func(ast.Node) { return func(n ast.Node) { methods++; read(n) } }
	problemsBefore := r.ProblemCount()
	r.Read(n, keys{
		"link":   method(func(n ast.Node) { p.link = r.readSelector(n, extract.Compile) }),
		"header": method(func(n ast.Node) { p.header, _ = r.Text(n) }),
		"cursor": method(func(n ast.Node) { p.cursor = new(r.readField("cursor", n, extract.Compile, nil)) }),
		"offset": method(func(n ast.Node) { p.param, p.counted = r.Text(n) }),
		"page":   method(func(n ast.Node) { p.param, p.counted = r.Text(n); p.byPage = true }),
		"submit": method(func(n ast.Node) { p.submit = r.readSelector(n, extract.Compile) }),
		"fill":   func(n ast.Node) { p.fill = r.readFormValues(n) },
		"param":  func(n ast.Node) { p.param, _ = r.Text(n) },
		"step":   func(n ast.Node) { p.step = r.readInt(n) },
		"total":  func(n ast.Node) { p.total = new(r.readField("total", n, extract.Compile, nil).asTotal()) },
		"while":  func(n ast.Node) { p.while = r.readSelector(n, extract.Compile) },
	})
	switch {
	case r.ProblemCount() > problemsBefore:
	case methods != 1:
		r.Report(n, "say how the pages go on with one of link, submit, header, cursor, offset and page")
	case p.fill != nil && p.submit == nil:
		r.Report(n, "fill is for a form; add submit: SELECTOR")
	case p.cursor != nil && p.param == "":
		r.Report(n, "add param, to name the parameter that takes the cursor")
	case !p.counted && (p.step != 0 || p.total != nil) || p.step < 0:
		r.Report(n, "step and total are for offset and page, and a step is above 0")
	}
	return p
}
