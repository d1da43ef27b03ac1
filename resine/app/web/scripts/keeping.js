// The visitor's work, kept in this tab so that it outlives a reload or a lost connection.

const PING_MS = 2000;
const LOST = "The server cannot be reached. Your work is kept, and goes on when it is back.";

export function keep(name, value) {
  try {
    sessionStorage.setItem(`resine ${name}`, JSON.stringify(value));
  } catch {
    // Storage is full or switched off. The page works on without it.
  }
}

export function kept(name) {
  try {
    return JSON.parse(sessionStorage.getItem(`resine ${name}`));
  } catch {
    return null;
  }
}

export function save(names, values) {
  keep("page", Object.fromEntries(names.map((name, index) => [name, values[index]])));
  return [];
}

export function restore(names, values) {
  const saved = { ...kept("page"), table: kept("table") ?? "" };
  return names.map((name, index) => (name in saved ? saved[name] : values[index]));
}

/** Sets one of the page's hidden boxes, which Gradio then sends along or reacts to. */
export function tell(name, text) {
  const box = document.querySelector(`#${name} :is(input, textarea)`);
  box.value = text;
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

export const nudge = () => tell("nudge", String(Math.random()));

/** Gradio's events stop the moment that it loses the server, which a ping finds out later. */
function saveSlider({ target }) {
  const name = target.closest("#settings .block[id]")?.id;
  if (name && Number.isFinite(target.valueAsNumber)) {
    keep("page", { ...kept("page"), [name]: target.valueAsNumber });
  }
}

export function watchConnection() {
  document.addEventListener("input", saveSlider, true);
  const banner = Object.assign(document.createElement("p"), { id: "lost", role: "alert" });
  async function ping() {
    const options = { cache: "no-store", signal: AbortSignal.timeout(4 * PING_MS) };
    const answer = await fetch("resine/ping", options).catch(() => null);
    // Gradio ignores its controls while it has no server, so what was set then would be lost.
    document.querySelector("#settings")?.toggleAttribute("inert", !answer?.ok);
    if (!answer?.ok) {
      banner.textContent = LOST;
      document.body.append(banner);
    } else if (banner.isConnected) {
      banner.remove();
      document.dispatchEvent(new Event("reconnected"));
      nudge();
    }
    setTimeout(ping, PING_MS);
  }
  setTimeout(ping, PING_MS);
}
