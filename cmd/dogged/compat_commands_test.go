//go:build unix

package main

import (
	"regexp"
	"strings"
)

// hiddenCommands are in no help, so they have to be asked for by name.
var hiddenCommands = []string{"list-spiders", "scrapy-queue"}

var (
	// A help lists subcommands as "  crawl   Start a crawl".
	commandInHelp = regexp.MustCompile(`(?m)^  ([a-z][\w-]*) +[A-Z]`)
	// A help lists flags as "  -o, --output FEED   write the items".
	flagInHelp = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S)?`)
)

// listCommands lists every command with its flags.
func listCommands(u user) []string {
	facts := u.commandFacts("dogged")
	for _, name := range hiddenCommands {
		facts = append(facts, u.commandFacts("dogged "+name)...)
	}
	return facts
}

// commandFacts reads the help of a command, and then those of its subcommands.
func (u user) commandFacts(command string) []string {
	help := u.run(0, append(strings.Fields(command), "--help")...)
	facts := []string{command}
	for _, match := range flagInHelp.FindAllStringSubmatch(help, -1) {
		short, long, value := match[1], match[2], match[3]
		if value == "" {
			facts = append(facts, command+" "+long+" takes no value")
		} else {
			facts = append(facts, command+" "+long+" takes a value")
		}
		if short != "" {
			facts = append(facts, command+" "+long+" is also "+short)
		}
	}
	for _, match := range commandInHelp.FindAllStringSubmatch(help, -1) {
		facts = append(facts, u.commandFacts(command+" "+match[1])...)
	}
	return facts
}
