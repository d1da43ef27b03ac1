// The piano roll on a canvas.

import * as notes from "./notes.js";
import { KEYS_PX, RULER_PX, SCROLLBAR_PX } from "./view.js";

const BLACK_KEYS = [1, 3, 6, 8, 10];
const TICKS_S = [0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600];
const RANGE_DB = 36;
const DETAILED_PX = 10;
const CURVE_STEP_S = 0.01;
const COLOURS = "paper band line ink faint note changed muted curve chosen head".split(" ");

export function clock(seconds, digits) {
  const rest = (seconds % 60).toFixed(digits);
  return `${Math.floor(seconds / 60)}:${rest.padStart(digits ? 3 + digits : 2, "0")}`;
}

export class Drawing {
  #curves = new WeakMap();
  #backdrop = document.createElement("canvas");
  #backdropKey = "";
  spectrogram = null;

  /** `sound` is what the server found: its notes with their curves, and its tuning. */
  constructor(canvas, view, sound) {
    Object.assign(this, { canvas, view, sound });
    this.loudest = Math.max(-80, ...sound.notes.map((note) => note.loudness));
  }

  /** The pieces of the found curves that lie along a note: lists of times and pitches. */
  curves(note) {
    if (!this.#curves.has(note)) {
      const along = (found) =>
        (!note.part || found.part === note.part) &&
        found.start < note.end &&
        found.end > note.start &&
        Math.abs(found.pitch - note.pitch) < 0.9;
      const pieces = this.sound.notes.filter(along).map((found) => {
        const points = found.curve.map((pitch, i) => [found.start + i * CURVE_STEP_S, pitch]);
        return points.filter(([time]) => time >= note.start && time <= note.end);
      });
      this.#curves.set(note, pieces);
    }
    return this.#curves.get(note);
  }

  draw({ score, time, loop, marquee }) {
    const { canvas, view } = this;
    const style = getComputedStyle(canvas);
    const colour = Object.fromEntries(COLOURS.map((x) => [x, style.getPropertyValue(`--${x}`)]));
    this.#paintBackdrop(colour, style.fontFamily);
    const pen = this.#pen(canvas);
    pen.drawImage(this.#backdrop, 0, 0, view.width, view.height);
    pen.save();
    pen.beginPath();
    pen.rect(KEYS_PX, RULER_PX, view.width, view.height - RULER_PX - SCROLLBAR_PX);
    pen.clip();
    const inSight = (start, end) => end > view.start && start < view.start + view.seconds;
    for (const note of score.shown) {
      if (inSight(notes.heardStart(note), notes.heardEnd(note))) {
        this.#drawNote(pen, colour, note, score.selection.has(note.id));
      }
    }
    pen.globalAlpha = 1;
    pen.strokeStyle = colour.chosen;
    if (marquee) pen.strokeRect(...marquee);
    pen.restore();
    pen.fillStyle = colour.head;
    if (inSight(time - 1e-3, time + 1e-3)) {
      pen.fillRect(view.x(time), 0, 1.5, view.height - SCROLLBAR_PX);
    }
    if (loop && inSight(...loop)) {
      const left = Math.max(view.x(loop[0]), KEYS_PX);
      pen.globalAlpha = 0.25;
      pen.fillRect(left, 0, view.x(loop[1]) - left, RULER_PX);
    }
  }

  #pen(canvas) {
    const scale = window.devicePixelRatio;
    const [width, height] = [this.view.width, this.view.height].map((x) => Math.round(x * scale));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
    }
    const pen = canvas.getContext("2d", { alpha: false });
    pen.setTransform(scale, 0, 0, scale, 0, 0);
    pen.globalAlpha = 1;
    return pen;
  }

  #drawNote(pen, colour, note, isChosen) {
    const box = this.view.box(note);
    const below = (note.loudness ?? this.loudest) + note.gain - this.loudest;
    const tint = notes.isChanged(note) ? colour.changed : colour.note;
    pen.fillStyle = notes.isMuted(note) ? colour.muted : tint;
    pen.globalAlpha = notes.clamp(0.9 + (0.65 * below) / RANGE_DB, 0.25, 1);
    if (box[2] < DETAILED_PX) {
      if (isChosen) [pen.fillStyle, pen.globalAlpha] = [colour.chosen, 1];
      pen.fillRect(...box);
      return;
    }
    pen.beginPath();
    pen.roundRect(...box, 3);
    pen.fill();
    pen.globalAlpha = 1;
    pen.strokeStyle = isChosen ? colour.chosen : pen.fillStyle;
    pen.lineWidth = isChosen ? 2 : 1;
    pen.stroke();
    pen.lineWidth = 1;
    if (note.transpose || note.move) {
      pen.strokeStyle = colour.faint;
      pen.setLineDash([3, 3]);
      pen.strokeRect(...this.view.box({ ...note, ...notes.UNCHANGED }));
      pen.setLineDash([]);
    }
    if (!notes.isMuted(note)) this.#drawCurve(pen, colour, note);
  }

  #drawCurve(pen, colour, note) {
    const { view } = this;
    const step = Math.ceil(1.5 / (view.secondPx * CURVE_STEP_S * note.stretch));
    pen.beginPath();
    for (const points of this.curves(note)) {
      for (let i = 0; i < points.length; i += step) {
        const x = view.x(notes.heardStart(note) + (points[i][0] - note.start) * note.stretch);
        const y = view.y(notes.heardPitch(note) + (points[i][1] - note.pitch) * note.vibrato);
        pen[i ? "lineTo" : "moveTo"](x, y);
      }
    }
    pen.strokeStyle = colour.curve;
    pen.stroke();
  }

  /** All that a drag leaves as it is, painted again only when the view or the theme changes. */
  #paintBackdrop(colour, font) {
    const { view } = this;
    const key = JSON.stringify([view, colour, window.devicePixelRatio, !this.spectrogram]);
    if (key === this.#backdropKey) return;
    this.#backdropKey = key;
    const pen = this.#pen(this.#backdrop);
    const fill = (style, ...box) => {
      pen.fillStyle = style;
      pen.fillRect(...box);
    };
    pen.font = `11px ${font}`;
    pen.textBaseline = "middle";
    fill(colour.paper, 0, 0, view.width, view.height);
    const keys = Array.from({ length: Math.ceil(view.semitones) + 3 }, (_, row) => {
      const number = Math.ceil(view.top) + 1 - row;
      return [number, view.y(number + this.sound.tuning)];
    });
    for (const [number, y] of keys) {
      const isBlack = BLACK_KEYS.includes(notes.pitchClass(number));
      if (isBlack) fill(colour.band, 0, y - view.rowPx / 2, view.width, view.rowPx);
    }
    if (this.spectrogram) this.#paintSpectrogram(pen);
    pen.fillStyle = colour.ink;
    for (const [number, y] of keys) {
      const named = view.rowPx >= 12 || notes.pitchClass(number) === 0;
      if (named) pen.fillText(notes.keyName(number), 5, y);
    }
    fill(colour.paper, 0, 0, view.width, RULER_PX);
    fill(colour.line, 0, RULER_PX, view.width, 1);
    fill(colour.line, KEYS_PX - 1, 0, 1, view.height);
    const tick = TICKS_S.find((seconds) => seconds * view.secondPx > 64) ?? TICKS_S.at(-1);
    for (let n = Math.ceil(view.start / tick); view.x(n * tick) < view.width; n++) {
      fill(colour.line, view.x(n * tick), 0, 1, view.height);
      pen.fillStyle = colour.ink;
      pen.fillText(clock(n * tick, tick < 1 ? 2 : 0), view.x(n * tick) + 4, RULER_PX / 2);
    }
    const [top, secondPx] = [view.height - SCROLLBAR_PX, view.width / view.duration];
    fill(colour.band, 0, top, view.width, SCROLLBAR_PX);
    fill(colour.faint, view.start * secondPx, top + 5, Math.max(view.seconds * secondPx, 8), 6);
  }

  #paintSpectrogram(pen) {
    const { view, spectrogram, sound } = this;
    const [low, high] = sound.pictured;
    const columnsPerS = spectrogram.width / sound.duration;
    const from = [view.start * columnsPerS, 0, view.seconds * columnsPerS, spectrogram.height];
    const to = [KEYS_PX, view.y(high), view.width - KEYS_PX, (high - low) * view.rowPx];
    pen.drawImage(spectrogram, ...from, ...to);
  }
}
