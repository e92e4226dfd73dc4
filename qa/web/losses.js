// No work is lost, and no answer is about another text than the one on show.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { answer, folder, onModel, onPage, press, says, specwalk } from "./page.js";

const counter = (limit) => `var n : 0..9\nUC Up() pre n < ${limit} post n := n + 1\n`;
const ENDLESS = "var n : 0..999999999 UC Up() pre n < 999999999 post n := n + 1 UC Top() pre n = 999999999";

const write = (name, text) => writeFileSync(`${folder}/${name}`, text);
const read = (name) => readFileSync(`${folder}/${name}`, "utf8");
const text = (page) => page.inputValue("#text");

function onCounter(name, visit) {
  write(`${name}.contracts`, counter(3));
  return onModel(`${name}.contracts`, visit);
}

/** Holds back the answers to a call of the API, until the function that it gives is called. */
async function hold(page, name) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(`**/api/${name}`, async (route) => {
    await released;
    await route.continue().catch(() => {});
  });
  return release;
}

/** Lets the page look at the disk twice, by when it has shown whatever was on its way. */
async function settle(page) {
  for (let looks = 0; looks < 2; looks++) await page.waitForResponse("**/api/stamp");
}

async function choose(page, model) {
  await page.selectOption("#model", model);
  await page.waitForFunction((name) => document.title.startsWith(name), model);
}

async function step(page, count) {
  await page.locator("#simulate:not(.stale)").waitFor();
  await press(page, "#enabled button");
  await page.locator(`#history li:nth-child(${count})`).waitFor();
}

async function generate(page) {
  await press(page, "#tab-generate");
  await press(page, "#start");
}

test("a key typed while a file is being read lands in that file", () => {
  write("second.contracts", counter(5));
  return onCounter("first", async (page) => {
    for (const model of ["second.contracts", "first.contracts"]) {
      await choose(page, model);
      await says(page, "#verdict", "No errors");
    }
    const release = await hold(page, "read");
    await choose(page, "second.contracts");
    await page.locator("#text").press("Control+End");
    await page.keyboard.type("#");
    release();
    await page.keyboard.press("Control+s");
    await says(page, "#saved", /^saved/);
    assert.deepEqual([read("first.contracts"), read("second.contracts")], [counter(3), `${counter(5)}#`]);
  });
});

test("an invariant's answer is withdrawn by an edit, another model, or a change on disk", () => {
  write("other.contracts", counter(5));
  return onCounter("holds", async (page) => {
    await page.fill("#expression", "n <= 3");
    await press(page, "[name=invariant]");
    await says(page, "#answers", "The invariant holds.");
    write("holds.contracts", "UC (");
    await says(page, "#verdict", "cannot be read");
    assert.equal(await page.textContent("#answers"), "");

    for (const change of [() => page.fill("#text", counter(4)), () => choose(page, "other.contracts")]) {
      await page.fill("#text", counter(3));
      await says(page, "#verdict", "No errors");
      const release = await hold(page, "invariant");
      await press(page, "[name=invariant]");
      await change();
      await says(page, "#verdict", "No errors");
      release();
      await settle(page);
      assert.equal(await page.textContent("#answers"), "");
    }
  });
});

test("a suite of an earlier text is marked and not offered, and a refusal leaves none", () =>
  onCounter("suite", async (page) => {
    const release = await hold(page, "generate");
    await generate(page);
    await page.fill("#text", counter(4));
    release();
    await says(page, "#progress", "The model has changed");
    assert.deepEqual([await page.isVisible("#result.stale"), await page.isVisible("#download")], [true, false]);

    await press(page, "#start");
    await page.locator("#download").waitFor();
    await page.fill("#text", "UC (");
    assert.equal(await page.isVisible("#download"), false);
    await press(page, "#start");
    await page.locator("#refusals .error").first().waitFor();
    assert.deepEqual([await page.textContent("#result"), await page.isVisible("#download")], ["", false]);
  }));

test("unsaved text is marked, and outlives a reload, another tab and the server", async () => {
  mkdirSync(`${folder}/apart`);
  write("apart/draft.contracts", counter(3));
  let server;
  const serve = async () => {
    server = spawn(specwalk, ["serve", `${folder}/apart`]);
    return String((await once(server.stdout, "data"))[0]).trim();
  };
  const address = await serve();
  await onPage(address, async (page) => {
    await says(page, "#verdict", "No errors");
    await page.fill("#text", counter(4));
    await page.reload();
    await says(page, "#saved", "not saved");
    assert.equal(await text(page), counter(4));
    assert.match(await page.textContent("#model option"), /^● draft/);

    const tab = await page.context().newPage();
    await tab.goto(address);
    await says(tab, "#saved", "not saved");
    await tab.fill("#text", counter(5));
    await page.waitForFunction((typed) => document.querySelector("#text").value === typed, counter(5));
    await tab.close();

    page.losesServer = true;
    server.kill();
    await once(server, "exit");
    await press(page, "#save");
    await says(page, "#failure", "Not saved");
    await page.goto(await serve());
    await says(page, "#verdict", "No errors");
    await press(page, "#save");
    await says(page, "#saved", /^saved/);
    assert.equal(read("apart/draft.contracts"), counter(5));
    assert.match(await page.textContent("#model option"), /^draft/);
  }).finally(() => server.kill());
});

test("on a conflict or a deleted file, nobody's text goes without asking", () =>
  onCounter("conflict", async (page) => {
    await page.fill("#text", counter(4));
    write("conflict.contracts", counter(5));
    await says(page, "#conflict:not([hidden])", "has changed on disk");
    await answer(page, "#discard", "dismiss");
    await answer(page, "#keep-mine", "dismiss");
    assert.deepEqual([await text(page), read("conflict.contracts")], [counter(4), counter(5)]);
    await answer(page, "#keep-mine", "accept");
    await says(page, "#saved", /^saved/);
    assert.equal(read("conflict.contracts"), counter(4));

    await page.fill("#text", counter(6));
    rmSync(`${folder}/conflict.contracts`);
    await page.reload();
    await says(page, "#conflict:not([hidden])", "has been deleted");
    await press(page, "#keep-mine");
    await says(page, "#saved", /^saved/);
    assert.equal(read("conflict.contracts"), counter(6));
  }));

test("the history outlives a typo and a reload", () =>
  onCounter("history", async (page) => {
    await step(page, 1);
    await step(page, 2);
    await page.fill("#text", counter(3).replace("Up", "Upp"));
    await page.locator("#history .unfit:nth-child(2)").waitFor();
    await page.reload();
    await page.locator("#history .unfit:nth-child(2)").waitFor();
    await page.fill("#text", counter(3));
    await says(page, "#state", "n = 2");
  }));

test("the reason for a failed save stays", () => {
  mkdirSync(`${folder}/gone`);
  return onCounter("gone/failure", async (page) => {
    await page.fill("#text", counter(4));
    rmSync(`${folder}/gone`, { recursive: true });
    await page.locator("#conflict").waitFor();
    await press(page, "#keep-mine");
    await says(page, "#failure", "cannot write");
    await settle(page);
    assert.ok(await page.isVisible("#failure"));
  });
});

test("saving a test needs a saved model, and only adds to the suite", () => {
  const [start, end] = ['{"why": "ours",\n "tests": [{"name": "simulation", "steps": [{"action": "Old"}]}', " ] }\n"];
  write("kept.tests.json", start + end);
  return onCounter("kept", async (page) => {
    await page.fill("#text", counter(4));
    await step(page, 1);
    await press(page, "#keep");
    await says(page, "#answers", "save `kept.contracts` first");
    assert.equal(read("kept.tests.json"), start + end);
    await press(page, "#save");
    await says(page, "#saved", /^saved/);
    await press(page, "#keep");
    await says(page, "#answers", "now has 2 tests");
    const suite = read("kept.tests.json");
    assert.ok(suite.startsWith(start) && suite.endsWith(end), suite);
    assert.equal(JSON.parse(suite).tests[1].name, "simulation #2");
  });
});

test("a double click does not cancel generating, and a reload does", () => {
  return onCounter("endless", async (page) => {
    await page.fill("#text", ENDLESS);
    await press(page, "#tab-generate");
    const asked = page.waitForRequest("**/api/progress");
    await page.dblclick("#start", { force: true });
    await says(page, "#progress", "states");
    const request = await asked;
    const progress = async () => (await (await page.request.fetch(request)).json()).progress;
    assert.ok(await progress());
    await page.reload();
    const deadline = Date.now() + 30_000;
    while (await progress()) {
      assert.ok(Date.now() < deadline, "the server is still generating");
      await page.waitForTimeout(200);
    }
  });
});
