package cli

import (
	"strings"
	"testing"
)

func TestAStoredCommandHasNoSecret(t *testing.T) {
	line := "dogged crawl https://me:s3cret@a.test/?token=s3cret -v -HX-Key:s3cret --auth=a.test=me:s3cret -a region=north -a api_key=s3cret " +
		"--proxy me:s3cret@b.test:80 -o https://hook.test/s3cret -o a.csv --store postgres://db/x?password=s3cret --cache=false"
	const want = "dogged crawl 'https://me:***@a.test/?token=***' --verbose --header '***' --auth '***' --arg region=north --arg 'api_key=***' " +
		"--proxy 'me:***@b.test:80' --output '***' --output a.csv --store 'postgres://db/x?password=***' --cache=false"
	if got := maskedCommand(strings.Fields(line), false); got != want {
		t.Errorf("got %s", got)
	}
	if got := maskedCommand(strings.Fields("dogged crawl a.yaml -a pin=1234 -a url=http://a.test/ -a hook=http://b.test/s3cret"), true); got !=
		"dogged crawl a.yaml --arg 'pin=***' --arg url=http://a.test/ --arg 'hook=***'" {
		t.Errorf("got %s", got)
	}
}
