package cli

import (
	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/linkcheck"
)

// addCompletion sets up shell completion for the values of flags, and adds examples to cobra's built-in commands.
func addCompletion(root *cobra.Command, out console, stores *storeSet) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	var visit func(*cobra.Command)
	visit = func(c *cobra.Command) {
		offer := func(flag string, complete cobra.CompletionFunc) {
			_ = c.RegisterFlagCompletionFunc(flag, complete) // fails, harmlessly, if the command has no such flag
		}
		offer("name", stores.completeCrawl)
		offer("format", cobra.FixedCompletions(linkcheck.Formats, cobra.ShellCompDirectiveNoFileComp))
		if c.Flag("category") != nil { // the command filters requests; jobs have other states
			offer("category", cobra.FixedCompletions(crawl.CategoryNames(), cobra.ShellCompDirectiveNoFileComp))
			offer("state", cobra.FixedCompletions(crawl.StateNames, cobra.ShellCompDirectiveNoFileComp))
		}
		switch {
		case c.Name() == "help":
			c.Example = out.examples(`help crawl`)
		case c.Name() == "completion":
			c.Example = out.examples(`completion bash > ~/.local/share/bash-completion/completions/`+out.program,
				`completion zsh --help`)
		case c.HasParent() && c.Parent().Name() == "completion":
			c.Example = out.examples(`completion ` + c.Name())
		}
		for _, child := range c.Commands() {
			visit(child)
		}
	}
	visit(root)
}
