package browser

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

const (
	// A page has settled after an action once it has made no request for settlePeriod.
	settlePeriod = 50 * time.Millisecond
	// drawPeriod is how long a list has to show its next rows after it was scrolled.
	drawPeriod = 200 * time.Millisecond
	// A list has ended when nothing has come for endPeriod after the last click or scroll.
	endPeriod = 2 * time.Second
)

// errAbsent says that the element of a step is not there, or cannot be used, on a page that has fallen quiet.
var errAbsent = errors.New("it is absent")

func (v *visit) doSteps() error {
	for i := range v.spec.Steps {
		step := &v.spec.Steps[i]
		v.clock.beginWait(step.String(), "it did not end")
		err := v.doStep(step, i == 0)
		switch failure, isFailure := errors.AsType[*fetch.Error](err); {
		case errors.Is(err, errLoggedIn):
			return nil
		case err == nil || errors.Is(err, errAbsent):
		case v.ctx.Err() != nil || isFailure && failure.Fatal != nil:
			return err
		case isFailure:
			failure.Reason = fmt.Sprintf("%s: %s", step, failure.Reason)
			return failure
		default:
			return &fetch.Error{Category: crawl.Parse, Reason: fmt.Sprintf("%s: %.300v", step, err)}
		}
	}
	return nil
}

var errLoggedIn = errors.New("the crawl is still logged in")

func (v *visit) doStep(step *Step, isFirst bool) error {
	// With no element to wait for, only quiet says that the page is ready.
	if step.Selector == nil && (isFirst || step.Action == Screenshot) && !v.awaitIdle(quietPeriod) {
		return v.ctx.Err()
	}
	if err := v.awaitElement(step, step.Optional || step.Repeat && step.Action == Click); err != nil || step.Action == WaitFor {
		return err
	}
	switch step.Action {
	case Screenshot:
		return v.saveScreenshot(step.Text == "full")
	case Scroll:
		return v.repeat(step, v.scrollOnce)
	case Click:
		if step.Repeat {
			return v.repeat(step, v.clickOnce)
		}
	default:
	}
	v.beginAction()
	err := v.act(step)
	v.awaitIdle(settlePeriod)
	return cmp.Or(err, v.ctx.Err())
}

// beginAction is called before each thing that is done to the page, which may then make its full number of requests again.
func (v *visit) beginAction() {
	v.clock.resetIdle()
	v.mu.Lock()
	defer v.mu.Unlock()
	v.acted, v.requests = true, 0
}

func (v *visit) hasActed() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.acted
}

// awaitIdle waits until the page has made no request, and had no action done, for a period. It returns false if the visit ends.
func (v *visit) awaitIdle(period time.Duration) bool {
	for v.ctx.Err() == nil && v.clock.idleFor() < period {
		time.Sleep(pollInterval)
	}
	return v.ctx.Err() == nil
}

// awaitElement waits until a step can be done. If mayBeAbsent, it gives up with errAbsent once the page is quiet.
func (v *visit) awaitElement(step *Step, mayBeAbsent bool) error {
	for ; v.awaitIdle(settlePeriod); time.Sleep(pollInterval) {
		isQuiet := v.clock.idleFor() >= quietPeriod
		switch obstacle, err := call[string](v.ctx, "state", toPageSelector(step.Selector), step.Action == WaitFor); {
		case errors.Is(err, errUnknownSelector):
			return err
		case err != nil:
		case obstacle == "":
			return nil
		case isQuiet && mayBeAbsent && obstacle != "the page is loading":
			return errAbsent
		case isQuiet && v.isLogin() && !v.hasActed() && v.showsSuccess():
			return errLoggedIn
		default:
			v.clock.noteObstacle(obstacle)
		}
	}
	return v.ctx.Err()
}

func (v *visit) showsSuccess() bool {
	obstacle, err := call[string](v.ctx, "state", toPageSelector(v.spec.WaitFor), true)
	return err == nil && obstacle == ""
}

// act does a step that has one action.
func (v *visit) act(step *Step) (err error) {
	selector, text, problem := toPageSelector(step.Selector), step.Text, ""
	if (step.Action == Fill || step.Action == Select) && !v.isLogin() {
		if text, err = v.pool.config.Expand(text, v.page.Request); err != nil {
			return err
		}
	}
	switch step.Action {
	case Click:
		return v.click(selector)
	case Select:
		problem, err = call[string](v.ctx, "select", selector, text)
	case Fill:
		if problem, err = call[string](v.ctx, "prepare", selector, text); problem == "type" && text == "" {
			return chromedp.Do(v.ctx, chromedp.KeyEvent(kb.Delete))
		} else if problem == "type" {
			_, err = chromedp.Call(v.ctx, input.InsertText, input.InsertTextParams{Text: text})
			return err
		}
	case Press:
		if selector != nil {
			_, err = call[string](v.ctx, "focus", selector)
		}
		return cmp.Or(err, chromedp.Do(v.ctx, chromedp.KeyEvent(cmp.Or(namedKeys[text], text))))
	case Script:
		return v.runScript(text)
	default:
		d, _ := time.ParseDuration(text)
		v.clock.extendWait(d)
		v.sleep(d)
	}
	if problem != "" {
		return errors.New(problem)
	}
	return err
}

func (v *visit) click(selector *pageSelector) error {
	at, err := call[[]float64](v.ctx, "aim", selector)
	if err != nil && !errors.Is(err, errUnknownSelector) { // the page has just replaced the element
		return &fetch.Error{Category: crawl.Parse, Reason: "the element went away", Temporary: true}
	} else if len(at) != 2 {
		return err
	}
	return chromedp.Do(v.ctx, chromedp.MouseClickXY(at[0], at[1]))
}

func (v *visit) runScript(source string) error {
	result, err := chromedp.Call(v.ctx, runtime.Evaluate, runtime.EvaluateParams{
		Expression: "(async () => {" + source + "\n})()", AwaitPromise: new(true),
	})
	if err == nil && result.ExceptionDetails != nil {
		thrown := result.ExceptionDetails
		if thrown.Exception != nil {
			thrown.Text, _, _ = strings.Cut(cmp.Or(thrown.Exception.Description, string(thrown.Exception.Value)), "\n")
		}
		return errors.New(thrown.Text)
	}
	if err != nil && strings.Contains(err.Error(), "navigated") { // the script has led to another page
		return nil
	}
	return err
}

func (v *visit) saveScreenshot(full bool) error {
	capture := chromedp.CaptureScreenshot()
	if full {
		capture = chromedp.FullScreenshot(100) // this quality means PNG
	}
	png, err := chromedp.Run(v.ctx, capture)
	if err != nil {
		return err
	}
	file, err := v.network.SaveScreenshot(v.ctx, png)
	if err == nil {
		encoded, _ := rawjson.Marshal(file)
		v.screenshots = append(v.screenshots, string(encoded))
	}
	return err
}
