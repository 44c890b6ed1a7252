package test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/muster/muster/test/harness/poll"
	"github.com/muster/muster/test/harness/testenv"
)

// pageBrowser is a tab of headless Chromium. At the test's end it fails on any request to
// another origin, and on any complaint in the console that was not allowed.
type pageBrowser struct {
	t      *testing.T
	ctx    context.Context
	origin string

	mu         sync.Mutex
	requests   []string
	complaints []string
	allowed    []string
}

func newPageBrowser(t *testing.T, origin string) *pageBrowser {
	t.Helper()
	path := testenv.Program(t, "chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.NoSandbox,
		chromedp.DisableGPU,
		chromedp.WindowSize(1280, 900), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules",
			"MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, giveUp := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &pageBrowser{t: t, ctx: ctx, origin: origin}
	var wg sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stop()
		giveUp()
		wg.Wait()
		for _, url := range b.requests {
			if !strings.HasPrefix(url, origin+"/") {
				t.Errorf("the page asked for %s", url)
			}
		}
		for _, text := range b.complaints {
			if !slices.ContainsFunc(b.allowed, func(part string) bool { return strings.Contains(text, part) }) {
				t.Errorf("the console has: %s", text)
			}
		}
	})
	b.do()
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	note := func(list *[]string, text string) {
		b.mu.Lock()
		defer b.mu.Unlock()
		*list = append(*list, text)
	}
	wg.Go(func() {
		for m, err := range messages {
			if err == nil && m.Type != chromedp.ConsoleDebug {
				note(&b.complaints, m.String()+" at "+m.URL)
			}
		}
	})
	wg.Go(func() {
		for r, err := range requests {
			if err == nil {
				note(&b.requests, r.Request.URL)
			}
		}
	})
	return b
}

func (b *pageBrowser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func pageValue[T any](b *pageBrowser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// open loads the page afresh, as someone who was sent the link would.
func (b *pageBrowser) open(fragment string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.origin+"/"+fragment))
}

func (b *pageBrowser) await(condition string, args ...any) {
	b.t.Helper()
	condition = fmt.Sprintf(condition, args...)
	if !poll.Succeeds(func() bool { return pageValue[bool](b, "Boolean("+condition+")") }) {
		page := pageValue[string](b, "location.href + '\\n' + document.body.innerText")
		b.mu.Lock()
		defer b.mu.Unlock()
		b.t.Fatalf("never true: %s\nconsole: %q\n%s", condition, b.complaints, page)
	}
}

// shows waits until an element that can be seen has each of the texts.
func (b *pageBrowser) shows(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.await("[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.textContent.includes(%q))",
			selector, text)
	}
}

func (b *pageBrowser) click(selector string) {
	b.t.Helper()
	b.await("document.querySelector(%q)", selector)
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *pageBrowser) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// search uses the shortcut. chromedp types its character even though the page has taken the key.
func (b *pageBrowser) search(text string) {
	b.t.Helper()
	b.press("/" + kb.Backspace + text + kb.Enter)
}

func (b *pageBrowser) asked(part string) (n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, url := range b.requests {
		if strings.Contains(url, part) {
			n++
		}
	}
	return n
}

// look checks that the view fits a wide and a narrow screen. With MUSTER_TEST_SCREENSHOTS, it saves both there.
func (b *pageBrowser) look(name string) {
	b.t.Helper()
	for _, screen := range []struct {
		width  int64
		scheme string
	}{{380, "dark"}, {1280, "light"}} {
		b.do(chromedp.EmulateViewport(screen.width, 800))
		b.await("innerWidth == %d && document.documentElement.scrollWidth <= innerWidth", screen.width)
		dir := os.Getenv("MUSTER_TEST_SCREENSHOTS")
		if dir == "" {
			continue
		}
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
			emulation.SetEmulatedMediaParams{Features: features}); err != nil {
			b.t.Fatal(err)
		}
		pageValue[bool](b, "new Promise(done => requestAnimationFrame(() => done(true)))")
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name+"-"+screen.scheme+".png"), image, 0o600)
		}
		if err != nil {
			b.t.Fatal(err)
		}
	}
}
