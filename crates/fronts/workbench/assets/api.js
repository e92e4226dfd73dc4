// Talking to the server, and the few ways in which the page builds elements.

import { find } from "./view.js";

/** @typedef {{action: string, inputs: Record<string, unknown>}} Call */
/** @typedef {{file: string, line: number, column: number, end_line: number, end_column: number, cell?: string}} Place */
/** @typedef {{severity: string, message: string, help?: string, place?: Place, witness?: string[], calls?: Call[]}} Problem */
/** @typedef {{model: string, edits: Record<string, string>}} Subject */

const token = new URLSearchParams(location.search).get("token") ?? "";
/** Keeps this page's jobs apart from another tab's. */
const page = crypto.randomUUID();

/** @param {string} id */
export const byId = (id) => find(document, `#${id}`);

/**
 * @param {string} name
 * @param {object} request
 * @param {string} job A request stops the last one of the same job.
 */
export async function post(name, request, job = name) {
  const body = JSON.stringify({ ...request, job: `${page} ${job}` });
  const response = await fetch(`/api/${name}`, { method: "POST", headers: { "X-Specwalk-Token": token }, body });
  if (!response.ok) throw new Error(await response.text());
  byId("notice").value = "";
  return response;
}

/** @type {Map<string, number>} */
const turns = new Map();

/**
 * The answer, or `null` if a later request of the job has overtaken it or the server is gone.
 * @param {string} name
 * @param {object} request
 * @param {string} job
 * @returns {Promise<any>}
 */
export async function ask(name, request, job = name) {
  const turn = (turns.get(`${name} ${job}`) ?? 0) + 1;
  turns.set(`${name} ${job}`, turn);
  try {
    const answer = await (await post(name, request, job)).json();
    return turns.get(`${name} ${job}`) === turn ? answer : null;
  } catch (error) {
    const isGone = error instanceof TypeError;
    byId("notice").value = isGone ? "The server has stopped. Unsaved text is only in this page." : String(error);
    return null;
  }
}

/**
 * An element. Strings among its children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} text @param {() => unknown} onclick */
export const button = (text, onclick) => make("button", { type: "button", onclick }, text);

/** @param {string} name @param {BlobPart} content */
export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  make("a", { href, download: name.replace(/^.*[\\/]/, "") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * @param {Element} list
 * @param {Problem[]} problems
 * @param {{goTo?: (place: Place) => unknown, replay?: (calls: Call[]) => unknown}} actions
 */
export function showProblems(list, problems, { goTo, replay } = {}) {
  const item = (/** @type {Problem} */ { severity, message, help, place, witness, calls }) => {
    const row = make("li", { className: severity });
    if (goTo && place?.line) row.append(button(`line ${place.line}`, () => goTo(place)));
    row.append(severity === "note" ? "" : `${severity}: `, place?.cell ? `${place.cell}: ` : "", message);
    if (help) row.append(make("p", {}, help));
    if (replay && witness?.length && calls) {
      const shown = witness.slice(0, 8).join(", ") + (witness.length > 8 ? ", …" : "");
      row.append(make("p", {}, button("Replay", () => replay(calls)), shown));
    }
    return row;
  };
  list.replaceChildren(...problems.map(item));
}
