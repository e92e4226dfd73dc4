// The page as a whole: which model is open, and checking it as it changes.

import { ask, byId, showProblems, stop } from "./api.js";
import { Drafts } from "./drafts.js";
import { Editor } from "./editor.js";
import { Generator } from "./generator.js";
import { Simulator } from "./simulator.js";

/** @import { Call, Problem } from "./api.js" */

const TYPING_PAUSE = 250;

/** @type {{models?: {path: string, notation: string}[], onDisk: boolean, folder: string, problems?: Problem[]}} */
const { models = [], onDisk, folder, problems } = (await ask("models", {})) ?? {};
let pause = 0;
const editor = new Editor(onDisk, new Drafts(folder), () => {
  outdate();
  pause = setTimeout(check, TYPING_PAUSE);
});
const simulator = new Simulator(() => editor.subject);
const generator = new Generator(() => editor.subject);

/** Withdraws every answer about the model, and every question that still awaits one. */
function outdate() {
  clearTimeout(pause);
  stop("check");
  byId("verdict").value = "Checking…";
  simulator.outdate();
  generator.outdate();
}

/** @param {Problem[]} found @param {string} verdict */
function tell(found, verdict) {
  const replay = (/** @type {Call[]} */ calls) => {
    choose("simulate");
    simulator.replay(calls);
  };
  showProblems(byId("problems"), found, { goTo: (place) => editor.goTo(place), replay });
  editor.mark(found);
  byId("verdict").value = verdict;
}

/** Reading is quick, so its errors are shown before the search for defects has ended. */
async function check() {
  const loaded = await ask("load", editor.subject, "check");
  if (!loaded) return;
  if (loaded.failed) return tell(loaded.problems, "The model cannot be read.");
  editor.sources = loaded.sources;
  tell([], "Checking…");
  simulator.update();
  const checked = await ask("check", editor.subject);
  if (!checked) return;
  const has = (/** @type {string} */ severity) => checked.problems.some((/** @type {Problem} */ found) => found.severity === severity);
  const verdict = has("error") ? "The model has errors." : has("undecided") ? "Not all is decided." : "No errors.";
  tell(checked.problems, `${verdict} ${checked.stats ?? ""}`);
}

/** @param {string} model */
async function open(model) {
  outdate();
  byId("verdict").value = "Opening…";
  const opened = await ask("open", { ...editor.subject, model });
  if (!opened) return;
  if (opened.failed) {
    byId("model").value = editor.model;
    return tell(opened.problems, `${model} cannot be opened.`);
  }
  outdate();
  history.replaceState(null, "", `#${encodeURIComponent(model)}`);
  document.title = `${model}: specwalk`;
  simulator.open(`history ${folder} ${model}`);
  generator.open(opened.criteria, opened.settings);
  await editor.open(model, opened.files);
  await check();
}

/** @param {string} panel */
function choose(panel) {
  for (const id of ["simulate", "generate"]) {
    byId(id).hidden = id !== panel;
    byId(`tab-${id}`).ariaSelected = String(id === panel);
  }
}

for (const [id, other] of [["simulate", "generate"], ["generate", "simulate"]]) {
  byId(`tab-${id}`).onclick = () => choose(id);
  byId(`tab-${id}`).onkeydown = ({ key }) => {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    choose(other);
    byId(`tab-${other}`).focus();
  };
}

for (const path of new Set(editor.edited.map(([, { model }]) => model))) {
  if (!models.some((model) => model.path === path)) models.push({ path, notation: "deleted" });
}
const wanted = (/** @type {string} */ path) => location.hash === `#${encodeURIComponent(path)}`;
byId("model").replaceChildren(...models.map(({ path, notation }) => new Option(`${path} (${notation})`, path, false, wanted(path))));
byId("model").onchange = () => open(byId("model").value);
if (models.length > 0) await open(byId("model").value);
else tell(problems ?? [], "There is no model in this folder. `specwalk init` writes one to start from.");
