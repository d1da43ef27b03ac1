// One sound at a time.

let sounding = null;

/** Pauses whichever player was last to start. */
export function takeTheFloor(player) {
  if (sounding !== player) sounding?.pause();
  sounding = player;
}

/** Gradio's players hide in shadow trees, which their events do not leave. */
export function watchPlayers() {
  const { play } = HTMLMediaElement.prototype;
  HTMLMediaElement.prototype.play = function () {
    takeTheFloor(this);
    return play.call(this);
  };
  document.addEventListener("play", ({ target }) => takeTheFloor(target), true);
}
