// Drives the workbench and saved reports in a real browser.
//
//   node browser.js CHROMIUM SPECWALK URL FOLDER [SCREENSHOTS]
//
// URL serves FOLDER, which qa/checks/workbench.py has filled.
import assert from "node:assert/strict";
import { appendFileSync, readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import "./losses.js";
import { answer, downloaded, fitsNarrow, folder, onModel, onPage, press, says, shoot } from "./page.js";

/** Takes the first thing on offer, and answers what that asks. */
async function takeStep(page) {
  const steps = await page.locator("#history li").count();
  while ((await page.locator("#history li").count()) === steps) {
    const before = await page.locator("#simulate .columns").innerHTML();
    await press(page, "#question:not([hidden]) button, #enabled:not([hidden]) button");
    await page.waitForFunction((old) => document.querySelector("#simulate .columns").innerHTML !== old, before);
  }
}

// Everything here is done from the keyboard.
for (const model of readdirSync(folder).filter((name) => name.startsWith("model."))) {
  test(`${model}: break, mend, simulate, generate, download`, () =>
    onModel(model, async (page) => {
      await page.locator("#text").press("Control+End");
      await page.keyboard.type("\n| < ) }");
      await page.locator("#problems li.error").first().waitFor();
      await says(page, "#saved", "not saved");
      for (let left = 8; left > 0; left--) await page.keyboard.press("Backspace");
      await says(page, "#verdict", "No errors");

      await takeStep(page);
      await page.locator("#stage .lit").first().waitFor({ state: "attached" });
      await shoot(page, `${model}-simulate`);
      await press(page, "#undo");
      await page.locator("#history li").waitFor({ state: "detached" });

      await page.locator("#tab-simulate").press("ArrowRight");
      await press(page, "#start");
      await says(page, "#result .headline", "covered");
      await press(page, "[name=next]");
      await page.locator("#result .lit").first().waitFor({ state: "attached" });
      await shoot(page, `${model}-generate`);
      assert.ok(JSON.parse(await downloaded(page, "json")).tests.length > 0);
      assert.match(await downloaded(page, "export to pytest"), /def test_/);
      await fitsNarrow(page);
    }));
}

test("paths, invariants, errors in place, and saving a test", () =>
  onModel("lending.contracts", async (page) => {
    await page.fill("#expression", "holds(ada, ladder)");
    await press(page, "[name=goal]");
    await says(page, "#history li:nth-child(3)", "Lend(ada, ladder)");
    await says(page, "#state .changed", "not shelved(ladder)");
    await shoot(page, "lending");
    await press(page, "#keep");
    await says(page, "#answers", "lending.tests.json now has 1 test");
    assert.equal(JSON.parse(readFileSync(`${folder}/lending.tests.json`)).tests[0].steps.length, 3);

    await page.fill("#expression", "not joined(bo)");
    await press(page, "[name=invariant]");
    await says(page, "#answers .error", "fails after 1 step");
    await press(page, "#answers button");
    await says(page, "#history li:only-child", "Join(bo)");

    await page.fill("#text", "{ a : T }\nUC A(x : U)");
    await says(page, "#backdrop .error em", "unknown type `U`");
    await shoot(page, "error");
  }));

test("changes on disk appear, and a newer file is not overwritten", () =>
  onModel("lending.contracts", async (page) => {
    const file = `${folder}/lending.contracts`;
    appendFileSync(file, "UC Theirs()\n");
    await says(page, "#enabled", "Theirs()");
    await page.locator("#text").press("Control+End");
    await page.keyboard.type("UC Mine()\n");
    await page.keyboard.press("Control+s");
    await says(page, "#saved", /^saved/);
    assert.match(readFileSync(file, "utf8"), /Theirs.*Mine/s);

    await page.keyboard.type("UC Late()\n");
    appendFileSync(file, "UC Newer()\n");
    await page.keyboard.press("Control+s");
    await page.locator("#conflict").waitFor();
    assert.doesNotMatch(readFileSync(file, "utf8"), /Late/);
    await answer(page, "#discard", "accept");
    await says(page, "#enabled", "Newer()");
  }));

test("generating can be cancelled", () =>
  onModel("lending.contracts", async (page) => {
    await page.fill("#text", "var n : 0..999999999 UC Up() pre n < 999999999 post n := n + 1 UC Top() pre n = 999999999");
    await press(page, "#tab-generate");
    await press(page, "#start");
    await says(page, "#progress", "states");
    await press(page, "#cancel");
    await says(page, "#progress", "Cancelled");
  }));

test("picking cells makes a case, and a value that looks like markup is text", () =>
  onModel("markup.pict", async (page) => {
    await says(page, "#coverage", "0 of 4");
    for (const cell of [1, 0, 2]) await page.locator(".pick").nth(cell).press("Space");
    await press(page, "#add-case");
    await says(page, "#coverage", "1 of 4");
    await says(page, "#history", "<img src=x onerror=alert(1)>");
    await press(page, "#tab-generate");
    await press(page, "#start");
    await says(page, "#result .requirements", "<img src=x onerror=alert(1)>");
    assert.equal(await page.locator("img").count(), 0);
  }));

for (const report of readdirSync(folder).filter((name) => name.endsWith(".html"))) {
  test(`${report}: filters and links`, async () => {
    const start = performance.now();
    await onPage(pathToFileURL(`${folder}/${report}`).href, async (page) => {
      const shown = () => page.locator(".requirements li:not([hidden])").count();
      const [all, loaded] = [await shown(), performance.now()];
      await page.fill("[name=text]", "no such words");
      assert.equal(await shown(), 0);
      await page.fill("[name=text]", "");
      await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
      const times = [loaded - start, (performance.now() - loaded) / 2].map(Math.round);
      console.log(`${report}: ${all} requirements, loaded in ${times[0]} ms, filtered in ${times[1]} ms`);
      await shoot(page, report);

      // A report of no tests has only links to the source.
      const hasTests = (await page.locator("#tests").count()) > 0;
      await page.selectOption("[name=verdict]", hasTests ? "covered" : "missed");
      await press(page, `.requirements li:not([hidden]) a[href^='#${hasTests ? "t" : "s"}']`);
      await press(page, ".chosen [data-link]");
      await says(page, "[name=all]", hasTests ? "of one step" : "of one line");
      assert.ok((await shown()) > 0 && (await shown()) < all);
      assert.equal(await page.locator("img").count(), 0);
      await fitsNarrow(page);
    });
  });
}
