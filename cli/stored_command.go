package cli

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/text/secret"
)

// commandToStore returns this process's command line for the dashboard to show, or "" if the process is a job.
func (cmds *spiderCommands) commandToStore(s *spider.Spider) string {
	if cmds.job.reportPath != "" {
		return ""
	}
	o := s.Options
	mayHoldSecrets := s.Login != nil || len(s.Cookies)+len(s.LocalStorage)+len(o.Headers)+len(o.Hosts)+len(o.Proxy) > 0 ||
		strings.Contains(fmt.Sprint(o.Output, o.Files, os.Args), "${") // an argument may then be a webhook's URL
	return maskedCommand(os.Args, mayHoldSecrets)
}

var homePage = regexp.MustCompile(`^https?://[^/?#]+/?$`)

// maskedCommand returns a command line as it may be stored and shown, with *** in place of its secrets. With
// hideArguments, every argument of the spider counts as a secret, unless it is the URL of a home page.
func maskedCommand(args []string, hideArguments bool) string {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	addCrawlFlags(set)
	new(logFlags).addVerbose(set)
	new(logFlags).addFormat(set)
	set.String("store", "", "")
	var flags []string
	err := set.ParseAll(args[1:], func(flag *pflag.Flag, value string) error {
		switch name, argument, _ := strings.Cut(value, "="); {
		case flag.NoOptDefVal != "" && value == flag.NoOptDefVal:
			flags = append(flags, "--"+flag.Name)
		case flag.NoOptDefVal != "":
			flags = append(flags, "--"+flag.Name+"="+value)
		case flag.Name == "arg" && hideArguments && !homePage.MatchString(argument):
			flags = append(flags, "--arg", name+"=***")
		case flag.Name == "arg":
			flags = append(flags, "--arg", name+"="+secret.Mask(name, argument))
		case flag.Name == "output" && strings.HasPrefix(value, "http"): // a webhook's path is often its secret
			flags = append(flags, "--output", "***")
		default:
			flags = append(flags, "--"+flag.Name, secret.Mask(flag.Name, value))
		}
		return nil
	})
	if err != nil {
		return ""
	}
	words := []string{shellWord(args[0])}
	for _, word := range set.Args() {
		words = append(words, shellWord(secret.Mask("", word)))
	}
	for _, word := range flags {
		words = append(words, shellWord(word))
	}
	return strings.Join(words, " ")
}
