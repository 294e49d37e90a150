package options

// Version is the release of dogged. scripts/release reads it from this line.
const Version = "0.2.0"

// RobotsName is the name by which a robots.txt addresses dogged, whatever User-Agent is sent.
const RobotsName = "dogged"

const defaultUserAgent = RobotsName + "/" + Version + " (+https://github.com/dogged-crawler/dogged)"
