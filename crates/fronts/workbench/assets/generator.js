// Choosing criteria, generating a suite, and downloading it.

import { ask, byId, download, make, showProblems, stop } from "./api.js";
import { enhance } from "./view.js";

/** @import { Subject } from "./api.js" */
/** @typedef {{name: string, summary: string, chosen?: boolean, value?: string | null}} Choice */

/** In milliseconds. */
const PROGRESS_PAUSE = 300;

export class Generator {
  /** @type {{format: string, file: string}[]} */
  downloads = [];
  /** Names the latest suite that was asked for, so that no other is downloaded as it. */
  version = "";
  isBusy = false;
  /** Whether the model has changed since then. */
  isOutdated = false;

  /** @param {() => Subject} subject */
  constructor(subject) {
    this.subject = subject;
    byId("request").onsubmit = (event) => {
      event.preventDefault();
      if (!this.isBusy) this.generate();
    };
    byId("cancel").onclick = () => stop("generate");
    byId("download").onclick = () => this.download();
  }

  /** @param {Choice[]} criteria @param {Choice[]} settings */
  open(criteria, settings) {
    const row = (/** @type {Choice} */ { name, summary, chosen, value }) => {
      const input = make("input", { name, type: value ? "text" : "checkbox", checked: chosen, placeholder: value ?? "" });
      return make("label", {}, input, ` ${name} `, make("span", {}, summary));
    };
    byId("criteria").replaceChildren(...criteria.map(row));
    byId("settings").replaceChildren(...settings.map(row));
    byId("options").hidden = settings.length === 0;
    stop("generate");
    this.clear();
  }

  clear() {
    this.version = crypto.randomUUID();
    byId("downloads").hidden = true;
    for (const id of ["result", "refusals", "progress"]) byId(id).replaceChildren();
  }

  /** The suite on show, or in the making, is no longer this model's. */
  outdate() {
    this.isOutdated = true;
    byId("refusals").replaceChildren();
    if (!byId("result").firstChild) return;
    byId("result").classList.add("stale");
    byId("downloads").hidden = true;
    byId("progress").value = "The model has changed since this suite was made. Generate again to download one.";
  }

  async generate() {
    const given = (/** @type {string} */ id) =>
      [...byId(id).querySelectorAll("input")].filter((input) => (input.type === "text" ? input.value : input.checked));
    const criteria = given("criteria").map((input) => input.name);
    const settings = Object.fromEntries(given("settings").map((input) => [input.name, input.value]));
    this.clear();
    if (criteria.length === 0) return void (byId("progress").value = "Choose a criterion.");
    this.showBusy(true);
    this.showProgress(this.version);
    const { version } = this;
    this.isOutdated = false;
    const suite = await ask("generate", { ...this.subject(), criteria, settings, version });
    this.showBusy(false);
    if (version !== this.version) return;
    if (!suite) return void (byId("progress").value = "Cancelled.");
    if (suite.failed && this.isOutdated) return void (byId("progress").value = "The model has changed. Generate again.");
    if (suite.failed) return showProblems(byId("refusals"), suite.problems);
    byId("result").classList.remove("stale");
    byId("result").innerHTML = suite.html;
    enhance(byId("result"));
    this.downloads = suite.downloads;
    const chosen = byId("format").value || "json";
    byId("format").replaceChildren(...this.downloads.map(({ format }) => new Option(format, format, false, format === chosen)));
    byId("downloads").hidden = false;
    if (this.isOutdated) this.outdate();
  }

  /**
   * Generate keeps its place and the focus, so that a second click or key does not land on Cancel.
   * @param {boolean} busy
   */
  showBusy(busy) {
    this.isBusy = busy;
    if (document.activeElement === byId("cancel")) byId("start").focus();
    byId("start").ariaDisabled = String(busy);
    byId("cancel").hidden = byId("bar").hidden = !busy;
    byId("bar").removeAttribute("value");
    byId("progress").value = busy ? "Generating…" : "";
  }

  /** @param {string} version */
  async showProgress(version) {
    const progress = (await ask("progress", { version }))?.progress;
    if (!this.isBusy || version !== this.version) return;
    setTimeout(() => this.showProgress(version), PROGRESS_PAUSE);
    if (!progress) return;
    byId("progress").value = `${progress.done.toLocaleString("en")} ${progress.unit}`;
    if (progress.total) byId("bar").setAttribute("value", String(progress.done / progress.total));
  }

  async download() {
    const chosen = this.downloads.find(({ format }) => format === byId("format").value);
    if (!chosen) return;
    const answer = await ask("download", { format: chosen.format, version: this.version }, `download ${chosen.format}`);
    showProblems(byId("refusals"), answer?.problems ?? []);
    if (answer instanceof Blob) download(chosen.file, answer);
  }
}
