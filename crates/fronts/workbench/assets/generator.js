// Choosing criteria, generating a suite, and downloading it.

import { ask, byId, download, make, post, showProblems } from "./api.js";
import { enhance } from "./view.js";

/** @import { Subject } from "./api.js" */
/** @typedef {{name: string, summary: string, chosen?: boolean, value?: string | null}} Choice */

export class Generator {
  /** @type {{format: string, file: string}[]} */
  downloads = [];

  /** @param {() => Subject} subject */
  constructor(subject) {
    this.subject = subject;
    byId("request").onsubmit = (event) => {
      event.preventDefault();
      this.generate();
    };
    byId("cancel").onclick = () => ask("cancel", {}, "generate");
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
    byId("downloads").hidden = true;
    for (const id of ["result", "refusals", "progress"]) byId(id).replaceChildren();
    if (!byId("cancel").hidden) byId("cancel").click();
  }

  /** The suite on show is no longer this model's. */
  outdate() {
    if (!byId("result").firstChild) return;
    byId("result").classList.add("stale");
    byId("progress").value = "The model has changed since this suite was made.";
  }

  async generate() {
    const given = (/** @type {string} */ id) =>
      [...byId(id).querySelectorAll("input")].filter((input) => (input.type === "text" ? input.value : input.checked));
    const criteria = given("criteria").map((input) => input.name);
    const settings = Object.fromEntries(given("settings").map((input) => [input.name, input.value]));
    if (criteria.length === 0) return void (byId("progress").value = "Choose a criterion.");
    this.showBusy(true);
    const watch = setInterval(() => this.showProgress(), 300);
    const subject = this.subject();
    const suite = await ask("generate", { ...subject, criteria, settings });
    clearInterval(watch);
    this.showBusy(false);
    if (!suite || subject.model !== this.subject().model) return;
    showProblems(byId("refusals"), suite.problems ?? []);
    if (suite.cancelled) byId("progress").value = "Cancelled.";
    if (!suite.html) return;
    byId("result").classList.remove("stale");
    byId("result").innerHTML = suite.html;
    enhance(byId("result"));
    this.downloads = suite.downloads;
    const chosen = byId("format").value || "json";
    byId("format").replaceChildren(...this.downloads.map(({ format }) => new Option(format, format, false, format === chosen)));
    byId("downloads").hidden = false;
  }

  /** @param {boolean} busy */
  showBusy(busy) {
    const [shown, gone] = (busy ? ["cancel", "start"] : ["start", "cancel"]).map(byId);
    const hadFocus = document.activeElement === gone;
    [shown.hidden, gone.hidden, byId("bar").hidden] = [false, true, !busy];
    byId("start").disabled = busy;
    if (hadFocus) shown.focus();
    byId("bar").removeAttribute("value");
    byId("progress").value = busy ? "Generating…" : "";
  }

  async showProgress() {
    const progress = (await ask("progress", {}, "generate"))?.progress;
    if (!progress || byId("bar").hidden) return;
    byId("progress").value = `${progress.done.toLocaleString("en")} ${progress.unit}`;
    if (progress.total) byId("bar").setAttribute("value", String(progress.done / progress.total));
  }

  async download() {
    const chosen = this.downloads.find(({ format }) => format === byId("format").value);
    if (!chosen) return;
    const response = await post("download", { format: chosen.format }, "generate");
    const isRefusal = response.headers.get("Content-Type")?.includes("json");
    showProblems(byId("refusals"), isRefusal ? (await response.json()).problems : []);
    if (!isRefusal) download(chosen.file, await response.blob());
  }
}
