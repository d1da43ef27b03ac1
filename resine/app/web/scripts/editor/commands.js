// What the buttons, the keys and the pointer can do to the notes.

import * as notes from "./notes.js";

const EVERY_CLASS = [...Array(12).keys()];
const JOINED_SEMITONES = 2.5;
const ADDED_S = 0.4;
const FINE_SEMITONES = 0.1;
const STEP_S = 0.02;

export class Commands {
  constructor(editor) {
    this.editor = editor;
  }

  get #score() {
    return this.editor.score;
  }

  #preview(values) {
    this.#score.preview((note) => notes.withValues(note, values(note), this.editor.sound));
  }

  #snap(pitch, isFree) {
    const { snapping, scale, sound } = this.editor;
    if (isFree || snapping === "free") return pitch;
    return notes.snapped(pitch, snapping === "scale" ? scale : EVERY_CLASS, sound.tuning);
  }

  #previewAt(pitchOf) {
    this.#preview((note) =>
      this.editor.isCorrecting
        ? { pitch: pitchOf(note) - note.transpose }
        : { transpose: pitchOf(note) - note.pitch },
    );
  }

  previewPitch(semitones, isFree) {
    this.#previewAt((note) => this.#snap(notes.heardPitch(note) + semitones, isFree));
  }

  /** `part` is the "start", the "end" or the whole "body". */
  previewTime(seconds, part) {
    this.#preview((note) => {
      const [early, late] = [part === "end" ? 0 : seconds, part === "start" ? 0 : seconds];
      const length = note.end - note.start;
      if (this.editor.isCorrecting) {
        const start = Math.min(note.start + early, note.end + late - notes.SHORTEST_S);
        return { start: part === "end" ? note.start : start, end: note.end + late };
      }
      const wanted = note.stretch + (late - early) / length;
      const stretch = notes.clamp(wanted, ...this.editor.sound.ranges.stretch);
      const moved = part === "start" ? (note.stretch - stretch) * length : early;
      return { stretch, move: note.move + moved };
    });
  }

  previewValue(name, value) {
    this.#preview(() => ({ [name]: value }));
  }

  /** One place up or down; `by` is "step", "fine" or "octave". */
  step(way, by) {
    const fine = by === "fine" || this.editor.snapping === "free";
    this.#previewAt((note) => {
      const pitch = notes.heardPitch(note);
      if (by === "octave" || fine) return pitch + way * (by === "octave" ? 12 : FINE_SEMITONES);
      const places = [1, 2, 3].map((semitones) => this.#snap(pitch + way * semitones));
      return places.find((place) => way * (place - this.#snap(pitch)) > 0.5) ?? pitch;
    });
    this.editor.commitAndHear();
  }

  shift(way, part) {
    this.previewTime(way * STEP_S, part);
    this.editor.commitAndHear();
  }

  tune() {
    this.#previewAt((note) => this.#snap(notes.heardPitch(note)));
    this.editor.commitAndHear();
  }

  mute() {
    const gain = this.#score.selected.every(notes.isMuted) ? 0 : notes.MUTED_DB;
    this.previewValue("gain", gain);
    this.#score.commit();
  }

  restore() {
    this.#preview(() => notes.UNCHANGED);
    this.#score.commit();
  }

  /** At the playhead if that lies in the note, and else in the middle. */
  split(time = this.editor.player.cursor) {
    const parts = this.#score.selected.flatMap((note) => {
      const room = (at) => Math.min(at - note.start, note.end - at) >= notes.SHORTEST_S;
      const asked = note.start + (time - notes.heardStart(note)) / note.stretch;
      const cut = [asked, (note.start + note.end) / 2].find(room);
      return cut ? notes.split(note, cut) : [note];
    });
    this.#score.replaceSelection(parts);
  }

  join() {
    const chosen = this.#score.selected;
    const pitches = chosen.map((note) => note.pitch);
    const joined = chosen.length > 1 && notes.join(chosen);
    if (!joined || Math.max(...pitches) - Math.min(...pitches) > JOINED_SEMITONES) {
      this.editor.say("Select notes that lie within two semitones to join them.");
    } else if (joined.end - joined.start > this.editor.sound.longest) {
      this.editor.say(`A joined note may last ${this.editor.sound.longest} s at most.`);
    } else this.#score.replaceSelection([joined]);
  }

  add(
    time = this.editor.player.cursor,
    pitch = this.editor.view.pitch(this.editor.view.height / 2),
  ) {
    const values = { start: time, end: time + ADDED_S, pitch: this.#snap(pitch) };
    this.#score.select([]);
    const added = notes.makeNote({ ...values, part: this.#score.part });
    this.#score.replaceSelection([notes.withValues(added, values, this.editor.sound)]);
    this.editor.say("Added. Turn on Correct, and drag it onto the sound that it stands for.");
  }

  remove() {
    if (!this.#score.selected.length) return;
    this.#score.replaceSelection([]);
    this.editor.say("Removed from the table. Its sound stays; Mute is what silences a note.");
  }

  startOver() {
    this.#score.commit(this.editor.sound.notes.map(notes.makeNote));
  }

  selectNext(way, adds) {
    const ordered = this.#score.shown.toSorted(notes.inOrder);
    const isChosen = (note) => this.#score.selection.has(note.id);
    const from = way > 0 ? ordered.findLastIndex(isChosen) : ordered.findIndex(isChosen);
    const next =
      from < 0
        ? (ordered.find((note) => notes.heardEnd(note) > this.editor.player.cursor) ??
          ordered.at(-1))
        : ordered[from + way];
    if (!next) return;
    this.editor.view.reveal(notes.heardStart(next), notes.heardPitch(next));
    this.#score.select(adds ? [...this.#score.selected, next] : [next]);
  }
}
