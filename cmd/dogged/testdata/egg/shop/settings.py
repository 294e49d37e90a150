SPIDER_MODULES = ["shop.spiders"]
TELNETCONSOLE_ENABLED = False
JOBDIR = "jobdir"
LOG_FILE = "elsewhere.log"
FEEDS = {"own.jsonl": {"format": "jsonlines"}}
