// The keys of the roll.

const ZOOM = 1.5;

/** What a key does, or nothing if it is not the editor's. */
export function keyAction(editor, event) {
  const { commands, score } = editor;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.ctrlKey || event.metaKey) {
    return {
      a: () => score.select(score.shown),
      y: () => score.redo(),
      z: () => (event.shiftKey ? score.redo() : score.undo()),
    }[key];
  }
  const by = event.shiftKey ? "octave" : event.altKey ? "fine" : "step";
  return {
    " ": () => editor.togglePlay(),
    ArrowDown: () => commands.step(-1, by),
    ArrowLeft: () => commands.selectNext(-1, event.shiftKey),
    ArrowRight: () => commands.selectNext(1, event.shiftKey),
    ArrowUp: () => commands.step(1, by),
    Backspace: () => commands.remove(),
    Delete: () => commands.remove(),
    Enter: () => score.selected.length && editor.hearAlone(score.selected[0]),
    Escape: () => score.select([]),
    Home: () => editor.seek(0),
    ",": () => commands.shift(-1, "body"),
    ".": () => commands.shift(1, "body"),
    "[": () => commands.shift(-1, "end"),
    "]": () => commands.shift(1, "end"),
    "+": () => editor.zoom(ZOOM),
    "=": () => editor.zoom(ZOOM),
    "-": () => editor.zoom(1 / ZOOM),
    0: () => editor.zoom(0),
    a: () => score.part && editor.toggle("alone"),
    b: () => editor.toggle("original"),
    c: () => editor.toggle("correct"),
    j: () => commands.join(),
    l: () => editor.toggle("loop"),
    m: () => commands.mute(),
    n: () => commands.add(),
    p: () => score.part && editor.showPart(score.part === "lead" ? "backing" : "lead"),
    r: () => commands.restore(),
    s: () => commands.split(),
    t: () => commands.tune(),
  }[key];
}
