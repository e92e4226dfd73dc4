// The page as a whole: which model is open, and checking it as it changes.

import { ask, byId, showProblems } from "./api.js";
import { Editor } from "./editor.js";
import { Generator } from "./generator.js";
import { Simulator } from "./simulator.js";

/** @import { Call, Problem } from "./api.js" */

const TYPING_PAUSE = 250;

/** @type {{models?: {path: string, notation: string}[], onDisk: boolean, problems?: Problem[]}} */
const { models = [], onDisk, problems } = (await ask("models", {})) ?? {};
let pause = 0;
const editor = new Editor(onDisk, () => {
  generator.outdate();
  clearTimeout(pause);
  pause = setTimeout(check, TYPING_PAUSE);
});
const simulator = new Simulator(() => editor.subject);
const generator = new Generator(() => editor.subject);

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
  const subject = editor.subject;
  const isCurrent = () => JSON.stringify(subject) === JSON.stringify(editor.subject);
  const loaded = await ask("load", subject, "check");
  if (!loaded || !isCurrent()) return;
  byId("simulate").classList.toggle("stale", Boolean(loaded.failed));
  if (loaded.failed) return tell(loaded.problems, "The model cannot be read.");
  tell([], "Checking…");
  simulator.update({});
  const checked = await ask("check", subject);
  if (!checked || !isCurrent()) return;
  const hasErrors = checked.problems.some((/** @type {Problem} */ problem) => problem.severity === "error");
  tell(checked.problems, `${hasErrors ? "The model has errors." : "No errors."} ${checked.stats ?? ""}`);
}

/** @param {string} model */
async function open(model) {
  byId("verdict").value = "Opening…";
  const opened = await ask("open", { ...editor.subject, model });
  if (!opened) return;
  if (opened.failed) return tell(opened.problems, "The model cannot be opened.");
  history.replaceState(null, "", `#${encodeURIComponent(model)}`);
  document.title = `${model}: specwalk`;
  simulator.calls = [];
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

const wanted = (/** @type {string} */ path) => location.hash === `#${encodeURIComponent(path)}`;
byId("model").replaceChildren(...models.map(({ path, notation }) => new Option(`${path} (${notation})`, path, false, wanted(path))));
byId("model").onchange = () => open(byId("model").value);
if (models.length > 0) await open(byId("model").value);
else tell(problems ?? [], "There is no model in this folder. `specwalk init` writes one to start from.");
