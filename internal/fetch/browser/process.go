package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"

	"github.com/dogged-crawler/dogged/internal/sys/child"
	"github.com/dogged-crawler/dogged/internal/sys/oslock"
)

const (
	// startTimeout is for a start, which on a busy machine is slow, and answerLimit for what takes a sound browser no time.
	startTimeout, commandTimeout = time.Minute, 5 * time.Second
)

// Find returns the program that a setting names or, if that is empty, any Chromium or Chrome.
func Find(setting string) (string, error) {
	if setting != "" {
		path, err := exec.LookPath(setting)
		if err != nil {
			return "", fmt.Errorf("option chromium: %w", err)
		}
		return path, nil
	}
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "chrome-headless-shell",
		"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		`C:\Program Files\Google\Chrome\Application\chrome.exe`,
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("the spider renders pages, and neither Chromium nor Chrome is on PATH; install one, or name it with --chromium")
}

// process is one browser.
type process struct {
	ctx  context.Context
	kill func()
}

// The browser is given none of the environment's secrets.
var inheritedEnv = []string{
	"PATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH", "FONTCONFIG_PATH", "CHROME_DEVEL_SANDBOX", "SYSTEMROOT", "TEMP", "TMP",
}

// noNetworkFlags sees to it that what is not caught, such as a WebSocket or the browser's own calls home, goes nowhere.
var noNetworkFlags = []chromedp.ExecAllocatorOption{
	chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
	chromedp.Flag("no-proxy-server", true),
	chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"),
	chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
	chromedp.Flag("disable-popup-blocking", false),
	chromedp.Flag("disable-component-update", true),
	chromedp.Flag("disable-back-forward-cache", true),
}

func launch(config Config) (*process, error) {
	folder, remove, err := newProfile()
	if err != nil {
		return nil, err
	}
	env := []string{"HOME=" + folder}
	if len(folder) < 50 { // it puts a socket there, whose path must be short
		env = append(env, "TMPDIR="+folder)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); slices.Contains(inheritedEnv, strings.ToUpper(name)) {
			env = append(env, variable)
		}
	}
	var tieErr error
	release := func() {}
	tie := chromedp.ModifyCmdFunc(func(cmd *exec.Cmd) {
		var untie func()
		if untie, tieErr = child.Tie(cmd); tieErr == nil {
			release = untie
		}
	})
	launchOptions := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(config.Program), chromedp.UserDataDir(folder), chromedp.UserAgent(config.UserAgent),
		chromedp.NoInheritEnv, chromedp.Env(env...), chromedp.WindowSize(1280, 1024), tie,
	}
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], launchOptions, noNetworkFlags)
	allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
	discardLog := func(string, ...any) {}
	ctx, cancel := chromedp.NewContext(allocator, chromedp.WithErrorf(discardLog), chromedp.WithLogf(discardLog))
	p := &process{ctx: ctx, kill: func() {
		release() // first, since a polite end would wait for a browser that hangs
		free()
		cancel()
		remove()
	}}
	defer time.AfterFunc(startTimeout, free).Stop()
	if err := errors.Join(chromedp.Do(ctx), tieErr); err != nil {
		p.kill()
		return nil, err
	}
	return p, nil
}

func (p *process) responds() bool {
	ctx, cancel := context.WithTimeout(p.ctx, commandTimeout)
	defer cancel()
	_, err := chromedp.CallBrowser(ctx, cdpbrowser.GetVersion, cdp.Empty{})
	return err == nil
}

// newProfile makes a folder for a browser, and removes those that killed runs have left.
func newProfile() (folder string, remove func(), err error) {
	const prefix, lockName = "dogged-chromium-", "dogged.lock"
	locks, _ := filepath.Glob(filepath.Join(os.TempDir(), prefix+"*", lockName))
	for _, lock := range locks {
		if info, err := os.Lstat(lock); err == nil && info.Size() > 0 && !oslock.Held(lock) {
			_ = os.RemoveAll(filepath.Dir(lock)) // it may be another user's
		}
	}
	if folder, err = os.MkdirTemp("", prefix); err != nil {
		return "", nil, err
	}
	lock, err := os.Create(filepath.Join(folder, lockName))
	if err == nil {
		err = oslock.Lock(lock)
	}
	if err == nil { // from here on, a lock that is not held is one that was left
		_, err = lock.WriteString("locked")
	}
	return folder, func() { _, _ = lock.Close(), os.RemoveAll(folder) }, err
}
