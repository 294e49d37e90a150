package gitignore

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
)

func unignoredFiles(t *testing.T, folder string, rules Rules) (paths []string) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	rules = rules.Enter(folder)
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case entry.Name() == ".git" || rules.Ignores(path, entry.IsDir()):
		case entry.IsDir():
			paths = append(paths, unignoredFiles(t, path, rules)...)
		default:
			paths = append(paths, path)
		}
	}
	return slices.Sorted(slices.Values(paths))
}

func TestAgreesWithGit(t *testing.T) {
	need.Program(t, "git")
	top := t.TempDir()
	git := func(folder string, args ...string) string {
		command := exec.Command("git", args...)
		command.Dir, command.Env = folder, []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := command.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	git(top, "init", "-q")
	files := map[string]string{
		".gitignore":        "\uFEFF# x\r\n*.log  \r\n!keep.log\n/top\nbuild/\nd/x/*.md\n**/deep/z\nin/**\n!in/kept\n\\#hash\n\\!bang\n{a,b}\nsp\\ \n[m-o]?.c\nd/**/q\n",
		"d/.gitignore":      "!again.log\n/own\n",
		".git/info/exclude": "private\n",
	}
	for _, name := range strings.Split("a.log,keep.log,top,d/top,build/f,d/build,d/x/a.md,d/x/y/a.md,d/deep/z,in/a,in/kept,#hash,!bang,a,sp ,sp,n1.c,p1.c,d/q,d/x/q,d/again.log,d/b.log,d/own,d/x/own,d/private,# x", ",") {
		files[name] = ""
	}
	for name, content := range files {
		path := filepath.Join(top, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for _, folder := range []string{top, filepath.Join(top, "d"), filepath.Join(top, "d", "x")} {
		var want []string
		listed := git(folder, "ls-files", "-z", "--others", "--exclude-standard")
		for name := range strings.SplitSeq(strings.TrimSuffix(listed, "\x00"), "\x00") {
			want = append(want, filepath.Join(folder, name))
		}
		if got := unignoredFiles(t, folder, Inherited(folder)); !slices.Equal(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
	if built := filepath.Join(top, "build"); len(unignoredFiles(t, built, Inherited(built))) != 1 {
		t.Error("a folder that is asked for is still ignored")
	}
}
