// The model's text: edits, errors in place, changes on disk, and saving.

import { ask, byId, download, make } from "./api.js";

/** @import { Place, Problem } from "./api.js" */
/** @typedef {{version: string, saved: string, text: string, why?: string, isStale?: boolean}} Buffer */

const LINE_HEIGHT = 20;

export class Editor {
  model = "";
  /** @type {string[]} */
  files = [];
  /** @type {Map<string, Buffer>} Kept across models, so that switching loses no edit. */
  buffers = new Map();
  /** @type {Problem[]} */
  problems = [];
  stamp = "";
  area = byId("text");

  /** @param {boolean} onDisk @param {() => void} changed Called when the model's text is new. */
  constructor(onDisk, changed) {
    this.onDisk = onDisk;
    this.changed = changed;
    byId("save").textContent = onDisk ? "Save" : "Download";
    byId("save").onclick = () => this.save();
    byId("file").onchange = () => this.show(byId("file").value);
    byId("download-mine").onclick = () => download(this.file, this.area.value);
    byId("take-theirs").onclick = async () => {
      this.buffers.delete(this.file);
      await this.show(this.file);
      changed();
    };
    this.area.oninput = () => {
      if (this.buffer) this.buffer.text = this.area.value;
      this.draw();
      changed();
    };
    this.area.onscroll = () => this.underline();
    new ResizeObserver(() => this.underline()).observe(this.area);
    addEventListener("keydown", (event) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.save();
    });
    addEventListener("beforeunload", (event) => {
      if (Object.keys(this.subject.edits).length > 0) event.preventDefault();
    });
    if (onDisk) this.watch();
  }

  get file() {
    return byId("file").value;
  }

  get buffer() {
    return this.buffers.get(this.file);
  }

  /** The model as the page has it. */
  get subject() {
    const edited = [...this.buffers].filter(([, { saved, text }]) => text !== saved);
    return { model: this.model, edits: Object.fromEntries(edited.map(([file, { text }]) => [file, text])) };
  }

  /** @param {string} model @param {string[]} files */
  async open(model, files) {
    [this.model, this.files, this.problems, this.stamp] = [model, files, [], ""];
    const name = (/** @type {string} */ file) => (file === model ? file : file.replace(`${model}/`, ""));
    byId("file").replaceChildren(...files.map((file) => new Option(name(file), file)));
    byId("file").hidden = files.length < 2;
    await this.show(files[0]);
  }

  /** @param {string} file */
  async show(file) {
    await this.refresh(file);
    byId("file").value = file;
    this.area.value = this.buffer?.text ?? "";
    this.area.setSelectionRange(0, 0);
    this.area.scrollTo(0, 0);
    this.draw();
  }

  /**
   * Takes what is on disk, unless that would lose an edit.
   * @param {string} file
   */
  async refresh(file) {
    const known = this.buffers.get(file)?.version;
    const disk = await ask("read", { file }, `read ${file}`);
    const own = this.buffers.get(file);
    if (!disk || own?.version !== known) return;
    if (own && own.text !== own.saved && own.text !== disk.text) own.isStale = own.version !== disk.version;
    else this.buffers.set(file, { ...disk, text: disk.text ?? "", saved: disk.text ?? "" });
  }

  async watch() {
    const { model, stamp } = this;
    const answer = await ask("stamp", { files: this.files });
    if (answer && model === this.model && answer.stamp !== stamp) {
      this.stamp = answer.stamp;
      await this.refresh(this.file);
      const isNew = this.buffer !== undefined && this.buffer.text !== this.area.value;
      if (isNew) this.area.value = this.buffer?.text ?? "";
      this.draw();
      if (stamp || isNew) this.changed();
    }
    setTimeout(() => this.watch(), answer ? 700 : 5000);
  }

  async save() {
    const { file, buffer, model } = this;
    if (!this.onDisk) return download(file, this.area.value);
    if (!buffer || buffer.text === buffer.saved) return;
    const { text, version } = buffer;
    const answer = await ask("save", { model, file, text, version }, `save ${version} ${Date.now()}`);
    if (answer?.saved) Object.assign(buffer, { saved: text, version: answer.version, isStale: false });
    else if (answer?.failed) byId("notice").value = answer.problems[0].message;
    else if (answer) buffer.isStale = true;
    this.draw();
  }

  /** @param {Problem[]} problems */
  mark(problems) {
    this.problems = problems;
    this.underline();
  }

  /** @param {Place} place */
  async goTo({ file, line, column }) {
    if (file !== this.file && this.files.includes(file)) await this.show(file);
    const lines = this.area.value.split("\n");
    const before = [...lines.slice(0, line - 1), [...(lines[line - 1] ?? "")].slice(0, column - 1).join("")];
    const offset = before.join("\n").length;
    this.area.focus();
    this.area.setSelectionRange(offset, offset);
    this.area.scrollTop = (line - 4) * LINE_HEIGHT;
  }

  draw() {
    const { text, saved, why, isStale } = this.buffer ?? {};
    byId("saved").value = !this.onDisk ? "a bundled example" : text === saved ? "saved" : "not saved";
    byId("conflict").hidden = !isStale;
    byId("uneditable").textContent = why ?? "";
    byId("uneditable").hidden = !why;
    byId("sheet").hidden = Boolean(why);
    this.underline();
  }

  /** Draws only the lines in sight, so that a long file stays quick. */
  underline() {
    const { scrollTop, scrollLeft, clientHeight, value } = this.area;
    const first = Math.floor(scrollTop / LINE_HEIGHT);
    const lines = value.split("\n").slice(first, first + clientHeight / LINE_HEIGHT + 2);
    const rows = lines.map((text, index) => {
      const line = first + index + 1;
      const problem = this.problems.find(({ place }) => place?.line === line && place.file === this.file);
      const row = make("div", { className: problem?.severity ?? "" });
      row.dataset.line = `${problem ? "▸" : ""}${line}`;
      if (problem?.place) {
        const { column, end_line: endLine, end_column: endColumn } = problem.place;
        const letters = [...text];
        const end = Math.max(endLine === line ? endColumn - 1 : letters.length, column);
        const part = (/** @type {number} */ from, to = Infinity) => letters.slice(from, to).join("");
        row.append(part(0, column - 1), make("u", {}, part(column - 1, end) || " "), part(end));
        row.append(make("em", {}, problem.message));
      }
      return row;
    });
    byId("backdrop").replaceChildren(...rows);
    byId("backdrop").style.translate = `${-scrollLeft}px ${first * LINE_HEIGHT - scrollTop}px`;
  }
}
