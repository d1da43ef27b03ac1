// The editor's buttons and sliders, and the line that describes the selection.

import { clock } from "./drawing.js";
import * as notes from "./notes.js";

const button = (id, label, title, more = "") =>
  `<button id="${id}" title="${title}" ${more}>${label}</button>`;
const toggle = (id, label, title) => button(id, label, title, 'aria-pressed="false"');
const slider = (id, label, low, high, step) =>
  `<label>${label} <input id="${id}" type="range" min="${low}" max="${high}" step="${step}">
  <output id="${id}-shown"></output></label>`;

export const TEMPLATE = `
<link rel="stylesheet" href="${new URL("editor.css", import.meta.url)}">
<fieldset id="all" disabled>
<div class="bar">
  ${button("play", "Play", "Play or pause (Space)")}
  ${toggle("original", "Original", "Hear the recording as it was, at the same place (B)")}
  ${toggle("loop", "Loop", "Loop the selection, or a span dragged on the ruler (L)")}
  <span id="clock"></span>
  ${button("undo", "Undo", "Ctrl+Z")} ${button("redo", "Redo", "Ctrl+Shift+Z")}
  <span class="group">
    ${button("out", "−", "Zoom out (-)", 'aria-label="Zoom out"')}
    ${button("in", "+", "Zoom in (+)", 'aria-label="Zoom in"')}
    ${button("fit", "Fit", "Show everything (0)")}
  </span>
</div>
<div class="bar" id="parts" hidden>
  <span class="group switch" role="group" aria-label="Whose notes are shown">
    ${toggle("lead", "Lead", "Show the notes of the singer or soloist (P)")}
    ${toggle("backing", "Backing", "Show the notes of everything else (P)")}
  </span>
  ${toggle("alone", "Hear it alone", "Play only the part that is shown (A)")}
</div>
<canvas tabindex="0" role="application" aria-label="Piano roll. Left and right arrows select a note,
  up and down change its pitch, and Enter plays it."></canvas>
<p id="status" role="status">Finding the notes…</p>
<p id="problem" role="alert"></p>
<fieldset id="chosen">
  <div class="bar">
    ${button("tune", "Tune", "Move to the nearest place that snapping allows (T)")}
    ${button("mute", "Mute", "Silence, or bring back (M)")}
    ${button("split", "Split", "At the playhead, or double-click the note (S)")}
    ${button("join", "Join", "Make one note of several (J)")}
    ${button("remove", "Remove", "This is not a note; its sound stays (Delete)")}
    ${button("restore", "Restore", "Take back its changes (R)")}
  </div>
  <div class="sliders">
    ${slider("gain", "Gain", -24, 12, 0.5)}
    ${slider("vibrato", "Vibrato", 0, 3, 0.05)}
    ${slider("formant", "Formant", -6, 6, 0.1)}
  </div>
</fieldset>
<div class="bar">
  <label>Snap to <select id="snap"><option value="semitones">semitones</option>
    <option value="scale">the scale</option><option value="free">nothing</option></select></label>
  ${toggle("pick", "Select many", "Taps and drags add to the selection, as with Shift")}
  ${toggle("correct", "Correct", "Drags correct where a note is, and leave the sound (C)")}
  ${button("add", "Add", "Mark a note that was missed, or double-click it (N)")}
  <span class="group">
    ${button("load", "Load a table", "Replace the notes by those of a CSV file")}
    ${button("startOver", "Start over", "Back to the notes as they were found")}
  </span>
  <input id="file" type="file" hidden>
</div>
</fieldset>`;

const signed = (value, digits) => `${value > 0 ? "+" : ""}${value.toFixed(digits)}`;
const SLIDERS = {
  gain: (value) => (value <= notes.MUTED_DB ? "muted" : `${signed(value, 1)} dB`),
  vibrato: (value) => `${Math.round(100 * value)}%`,
  formant: (value) => `${signed(value, 1)} st`,
};

export function connectPanel(editor) {
  const { commands, score } = editor;
  const actions = {
    play: () => editor.togglePlay(),
    undo: () => score.undo(),
    redo: () => score.redo(),
    in: () => editor.zoom(1.5),
    out: () => editor.zoom(1 / 1.5),
    fit: () => editor.zoom(0),
    load: () => editor.part("file").click(),
    lead: () => editor.showPart("lead"),
    backing: () => editor.showPart("backing"),
  };
  for (const each of editor.shadowRoot.querySelectorAll("button")) {
    const act = actions[each.id] ?? (each.ariaPressed && (() => editor.toggle(each.id)));
    each.onclick = () => (act ? act() : commands[each.id]());
  }
  for (const name of Object.keys(SLIDERS)) {
    editor.part(name).oninput = ({ target }) => commands.previewValue(name, target.valueAsNumber);
    editor.part(name).onchange = () => editor.commitAndHear();
  }
  editor.part("file").onchange = ({ target }) => {
    if (target.files.length) editor.loadTable(target.files[0]);
    target.value = "";
  };
  editor.part("parts").hidden = !score.part;
  editor.part("all").disabled = false;
}

export function showPanel(editor) {
  const { score, player } = editor;
  const chosen = score.selected;
  const write = (id, text) => {
    if (editor.part(id).textContent !== text) editor.part(id).textContent = text;
  };
  write("play", player.isPlaying && player.source.isFollowed ? "Pause" : "Play");
  write("clock", clock(player.time, 1));
  write("mute", chosen.length && chosen.every(notes.isMuted) ? "Unmute" : "Mute");
  write("status", editor.remark || describe(chosen, editor));
  for (const id of ["lead", "backing"]) editor.part(id).ariaPressed = String(score.part === id);
  editor.part("undo").disabled = !score.canUndo;
  editor.part("redo").disabled = !score.canRedo;
  editor.part("chosen").disabled = !chosen.length;
  for (const [name, shown] of Object.entries(SLIDERS)) {
    const value = (chosen[0] ?? notes.UNCHANGED)[name];
    editor.part(name).value = value;
    write(`${name}-shown`, chosen.every((x) => x[name] === value) ? shown(value) : "mixed");
  }
}

function describe(chosen, { score, sound }) {
  const named = (pitch) => {
    const key = Math.round(pitch - sound.tuning);
    const cents = Math.round(100 * (pitch - sound.tuning - key));
    return notes.keyName(key) + (cents ? ` ${signed(cents, 0)}¢` : "");
  };
  if (chosen.length > 1) return `${chosen.length} notes selected.`;
  if (chosen.length) {
    const [note] = chosen;
    const was = note.transpose ? `, was ${named(note.pitch)}` : "";
    const span = `${clock(notes.heardStart(note), 2)} to ${clock(notes.heardEnd(note), 2)}`;
    return `${named(notes.heardPitch(note))}${was}. From ${span}.`;
  }
  const count = score.shown.length;
  if (!count) return "No notes were found. Double-click to mark one.";
  const kind = `${score.part ? `${score.part} ` : ""}note${count > 1 ? "s" : ""}`;
  return `${count} ${kind} in ${sound.key}. Drag one, or one of its ends.`;
}
