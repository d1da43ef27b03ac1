// The sound with its note edits: the recording plus one difference for each changed note.
// An edit so costs the same in a recording of any length, and an undo costs nothing.

import { isChanged, MUTED_DB, toTable, UNCHANGED } from "./notes.js";

const NEIGHBOURS_S = 3.5; // The server's share-out sees no note further away.
const MOST_SPARE = 60;

/** Adds a piece, times `gain`, to channels that begin at sample `start`. */
export function addPiece(channels, start, piece, gain = 1) {
  const offset = piece.start - start;
  const stop = Math.min(offset + piece.channels[0].length, channels[0].length);
  channels.forEach((target, channel) => {
    const source = piece.channels[Math.min(channel, piece.channels.length - 1)];
    for (let i = Math.max(offset, 0); i < stop; i++) target[i] += gain * source[i - offset];
  });
}

export class Mix {
  #known = new Map(); // by the table that asks for it
  #asked = new Map();
  #wanted = [];
  #parts = []; // of the wanted notes

  constructor(server, channelCount) {
    Object.assign(this, { server, channelCount });
  }

  /** Those of the differences that have arrived: all, or those of one part of a song. */
  pieces(part) {
    const own = this.#wanted.filter((_, index) => !part || this.#parts[index] === part);
    return own.map((table) => this.#known.get(table)).filter(Boolean);
  }

  /** Fetches what the notes need, one after another. Gives up when a later call takes over. */
  async update(notes, report) {
    const changed = notes.filter(isChanged);
    const wanted = changed.map((note) => tableFor(note, notes));
    const needed = new Set(wanted);
    const spare = [...this.#known.keys()].filter((table) => !needed.has(table));
    for (const table of spare.slice(0, -MOST_SPARE)) this.#known.delete(table);
    this.#wanted = wanted;
    this.#parts = changed.map((note) => note.part);
    const missing = wanted.filter((table) => !this.#known.has(table));
    for (const [done, table] of missing.entries()) {
      report(missing.length - done);
      await this.#fetch(table);
      if (this.#wanted !== wanted) return false;
    }
    return true;
  }

  /** Waits for one note's own difference, ahead of the others. */
  async ready(note, notes) {
    return isChanged(note) ? this.#fetch(tableFor(note, notes)) : null;
  }

  /** Pieces and their gains, whose sum is one note by itself. */
  async alone(note, notes) {
    const muted = { ...note, ...UNCHANGED, gain: MUTED_DB };
    const [taken, changed] = await Promise.all([muted, note].map((x) => this.ready(x, notes)));
    return changed ? [[taken, -1], [changed]] : [[taken, -1]];
  }

  async #fetch(table) {
    if (this.#known.has(table)) return this.#known.get(table);
    if (!this.#asked.has(table)) {
      this.#asked.set(table, this.server.difference(table, this.channelCount));
    }
    try {
      const piece = await this.#asked.get(table);
      this.#known.set(table, piece);
      return piece;
    } finally {
      this.#asked.delete(table);
    }
  }
}

function tableFor(note, notes) {
  const isNear = (other) =>
    other.end > note.start - NEIGHBOURS_S && other.start < note.end + NEIGHBOURS_S;
  return toTable(
    notes.filter(isNear).map((x) => (x.id === note.id ? note : { ...x, ...UNCHANGED })),
  );
}
