package browser

import (
	"flag"
	"os"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

var update = flag.Bool("update", false, "rewrite docs/images/report.png")

const (
	spike = "testdata/spike.yaml"
	web   = `article[data-name="apps/web"] `
	cpu   = web + `svg[aria-label="CPU"]`
	// viewed is how much of the Scenario the CPU chart shows.
	viewed = `(q('` + cpu + `').viewBox.baseVal.width / q('` + cpu + `').dataset.buckets).toFixed(2)`
	cards  = `shown("article").map(e => e.dataset.name)`
)

func TestHoverReadsValuesSpikesAndEvents(t *testing.T) {
	b := open(t, spike)
	b.hover(cpu, 0.26)
	b.expectTip("Mon 9 Mar 06:")
	b.expectTip("requested 1 cores demand 0.4 cores over request 0 cores")
	b.hover(web+`svg[aria-label^="Memory"]`, 0.26)
	b.expectTip("request 256 MiB used 100 MiB limit 512 MiB")
	b.hover(web+`svg[aria-label="Replicas"]`, 0.26)
	b.expectTip("ready 2 minimum 2 maximum 10 replicas 2")

	b.hover(cpu, 0.5)
	b.expectTip("demand 0.4 – 9 cores over request 0 – 8 cores")
	b.expectTip("Mon 16 Mar 00:00:30 HPA")
}

func TestDraggingZoomsEveryChartAndDoubleClickUndoesIt(t *testing.T) {
	b := open(t, spike)
	const firstLabel = `q('` + web + `.axis small').textContent`
	b.expect(firstLabel, "Mon 2 Mar")
	b.drag(cpu, 0.24, 0.49)
	b.expect(viewed, "0.25")
	b.expect(firstLabel, "Mon 9 Mar")
	b.expect(`new Set(shown(".plot svg").map(e => e.viewBox.baseVal.x)).size`, "1")
	b.expect(`q('`+web+`.events summary').textContent`, "Events in view (0)")
	b.click(`[data-zoom="2"]`)
	b.expect(viewed, "0.50")
	x, y := b.point(cpu, 0.5)
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	b.expect(viewed, "1.00")
}

func TestAFindingLeadsToItsMomentThroughAFilter(t *testing.T) {
	b := open(t, spike)
	b.do(chromedp.SendKeys(chromedp.CSS("[type=search]"), "QUIET"))
	b.expect(cards, "apps/quiet")
	b.click(".findings .moment")
	b.expect(`q(":target").dataset.name`, "apps/web")
	// A sixteenth of 28 days is 21 hours on either side.
	b.expect(`q("output").textContent`, "Sun 15 Mar 03:00:00 – Mon 16 Mar 21:00:00")
	b.expect(`shown('`+web+`.marker').map(e => e.style.left)`, "50%")
	b.click("[type=checkbox]")
	b.expect(cards, "apps/web")
}

func TestNamesStayText(t *testing.T) {
	b := open(t, spike, "--against", "testdata/markup.yaml")
	b.expect(`shown("h3").map(e => e.textContent).sort()`, `apps/<i id="markup">odd&amp;,apps/quiet,apps/web`)
	b.expect(`q("#markup")`, "null")
}

func TestTheThemeFollowsTheSystemUntilItIsSwitched(t *testing.T) {
	b := open(t, spike)
	const dark = `parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128`
	b.expect(dark, "false")
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}}); err != nil {
		t.Fatal(err)
	}
	b.expect(dark, "true")
	b.click("#theme")
	b.expect(dark, "false")
}

func TestOldAndNewStandSideBySideOnOneScale(t *testing.T) {
	b := open(t, spike, "--against", "testdata/old.yaml")
	b.hover(web+`.column:first-child svg`, 0.26)
	b.expectTip("requested 3 cores")
	b.hover(web+`.column:last-child svg`, 0.26)
	b.expectTip("requested 1 cores")
	b.expect(`shown('`+cpu+`').map(e => e.viewBox.baseVal.height + " " + e.getBoundingClientRect().top).reduce((a, b) => a === b)`, "true")
}

func TestTheExampleDrawsItsWorkloadsAndPool(t *testing.T) {
	b := open(t, repository+"/examples/shop")
	b.expect(cards+".sort()", "general,shop/checkout,shop/search,shop/storefront")
	const storefront = `article[data-name="shop/storefront"] `
	b.point(storefront, 0)
	b.expect(`!!q('`+storefront+`svg')`, "true")
	// Friday at 19:30, in the evening sale.
	b.hover(storefront+`svg[aria-label="Replicas"]`, (4*24+19.5)/(7*24))
	b.expectTip("scheduled floor 20")
	if *update {
		b.do(chromedp.Reload(), chromedp.EmulateViewport(1100, 2400))
		b.click("h1")
		b.do(chromedp.SendKeys(chromedp.CSS("[type=search]"), "storefront"), chromedp.Blur(chromedp.CSS("[type=search]")))
		b.hover(storefront+`svg[aria-label="Replicas"]`, (4*24+18)/(7*24.0))
		picture, err := chromedp.Call(b.ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{Clip: &page.Viewport{Width: 1100, Height: 890, Scale: 1}})
		if err == nil {
			err = os.WriteFile(repository+"/docs/images/report.png", picture.Data, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
