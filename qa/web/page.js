// What the browser tests share: the arguments, the browser, and ways to use a page.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { argv } from "node:process";
import { after } from "node:test";

import { chromium } from "playwright-core";

export const [executablePath, specwalk, url, folder, screenshots] = argv.slice(2);
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

/**
 * Runs `visit` on a new page, and fails on any console error, request to elsewhere, or dialog but
 * those that `answer` awaits and the one on leaving.
 */
export async function onPage(address, visit) {
  const context = await browser.newContext({ viewport: { width: 1366, height: 800 } });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.replies = [];
  // A test that stops its server makes requests fail.
  const isExpected = (text) => page.losesServer && text.startsWith("Failed to load resource");
  page.on("console", (message) => message.type() === "error" && !isExpected(message.text()) && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => {
    const reply = dialog.type() === "beforeunload" ? "accept" : page.replies.shift();
    if (!reply) faults.push(dialog.message());
    dialog[reply ?? "dismiss"]();
  });
  page.on("request", (request) => new URL(request.url()).origin === new URL(address).origin || faults.push(request.url()));
  try {
    await page.goto(address);
    await visit(page);
  } finally {
    await context.close();
  }
  assert.deepEqual(faults, []);
}

export const onModel = (model, visit) =>
  onPage(`${url}#${encodeURIComponent(model)}`, async (page) => {
    await says(page, "#verdict", "No errors");
    await page.locator("#stage svg").first().waitFor();
    await visit(page);
  });

export const says = (page, selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();
export const press = (page, selector) => page.locator(selector).first().press("Enter");

export async function shoot(page, name) {
  for (const [width, colorScheme] of screenshots ? [[390, "dark"], [390, "light"], [1366, "dark"], [1366, "light"]] : []) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `${screenshots}/${name}-${width}-${colorScheme}.png`, fullPage: width < 800 });
  }
}

export async function fitsNarrow(page) {
  await page.setViewportSize({ width: 390, height: 800 });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
}

export async function downloaded(page, format) {
  await page.selectOption("#format", format);
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "#download")]);
  return readFileSync(await download.path(), "utf8");
}

/** Presses a button that must ask first, and gives `reply`: "accept" or "dismiss". */
export async function answer(page, selector, reply) {
  page.replies.push(reply);
  await press(page, selector);
  assert.deepEqual(page.replies, []);
}
