// The notes as they stand, which of them are selected, and the way back.

const MOST_UNDONE = 200;

export class Score extends EventTarget {
  #past = [];
  #future = [];
  #settled;

  /** `part` is that of a song whose notes are in sight, and else null. */
  constructor(notes, part) {
    super();
    this.part = part;
    this.notes = this.#settled = notes;
    this.selection = new Set();
  }

  /** A note that names no part is shown with both. */
  get shown() {
    return this.notes.filter((note) => !this.part || !note.part || note.part === this.part);
  }

  get selected() {
    return this.notes.filter((note) => this.selection.has(note.id));
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  showPart(part) {
    this.part = part;
    this.select([]);
  }

  select(notes) {
    this.selection = new Set(notes.map((note) => note.id));
    this.dispatchEvent(new Event("show"));
  }

  /** Shows the selection changed, counting from the last commit, as during a drag. */
  preview(change) {
    this.notes = this.#settled.map((note) => (this.selection.has(note.id) ? change(note) : note));
    this.dispatchEvent(new Event("show"));
  }

  /** Makes one step of the history, unless nothing differs. */
  commit(notes = this.notes) {
    const before = this.#settled;
    const same = (note, index) =>
      note === before[index] || JSON.stringify(note) === JSON.stringify(before[index]);
    if (notes.length === before.length && notes.every(same)) return false;
    this.#past = [...this.#past.slice(1 - MOST_UNDONE), before];
    this.#future = [];
    this.#settle(notes);
    return true;
  }

  /** Takes the selection out, and selects what is put in its place. */
  replaceSelection(notes) {
    const others = this.notes.filter((note) => !this.selection.has(note.id));
    this.selection = new Set(notes.map((note) => note.id));
    this.commit([...others, ...notes].sort((a, b) => a.start - b.start || a.pitch - b.pitch));
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.#settled);
    this.#settle(from.pop());
  }

  #settle(notes) {
    this.notes = this.#settled = notes;
    this.dispatchEvent(new Event("commit"));
    this.dispatchEvent(new Event("show"));
  }
}
