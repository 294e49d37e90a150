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
	// startTimeout limits starting a browser or a tab, which is slow on a busy machine.
	startTimeout = time.Minute
	// commandTimeout limits commands that a healthy browser completes at once.
	commandTimeout = 5 * time.Second
)

// Find returns the path of the program that setting names. If setting is empty, it looks for any Chromium or Chrome.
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

// process is a running browser.
type process struct {
	ctx  context.Context
	kill func()
}

// inheritedEnv lists the only variables that the browser inherits, so that it sees no secrets.
var inheritedEnv = []string{
	"PATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH", "FONTCONFIG_PATH", "CHROME_DEVEL_SANDBOX", "SYSTEMROOT", "TEMP", "TMP",
}

// noNetworkFlags block the traffic that cannot be intercepted, such as WebSockets, WebRTC and the browser's own update
// checks.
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
	if len(folder) < 50 { // Chromium creates a Unix socket in TMPDIR, and a socket's path must be short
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
		if untie, tieErr = child.KillWithParent(cmd); tieErr == nil {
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
		release() // kill first, because a graceful shutdown would wait for a browser that hangs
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

// newProfile creates a profile folder for a browser. It also removes the profiles that killed runs have left behind.
func newProfile() (folder string, remove func(), err error) {
	const prefix, lockName = "dogged-chromium-", "dogged.lock"
	locks, _ := filepath.Glob(filepath.Join(os.TempDir(), prefix+"*", lockName))
	for _, lock := range locks {
		if info, err := os.Lstat(lock); err == nil && info.Size() > 0 && !oslock.Held(lock) {
			_ = os.RemoveAll(filepath.Dir(lock)) // this fails for another user's profile
		}
	}
	if folder, err = os.MkdirTemp("", prefix); err != nil {
		return "", nil, err
	}
	lock, err := os.Create(filepath.Join(folder, lockName))
	if err == nil {
		err = oslock.Lock(lock)
	}
	if err == nil { // a lock file that has content but is not locked marks an abandoned profile
		_, err = lock.WriteString("locked")
	}
	remove = func() { _, _ = lock.Close(), os.RemoveAll(folder) }
	if err != nil {
		remove()
	}
	return folder, remove, err
}
