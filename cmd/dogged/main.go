// Command dogged is a web crawler that can be killed at any moment and loses nothing.
package main

import "github.com/dogged-crawler/dogged/cli"

func main() { cli.Main() }
