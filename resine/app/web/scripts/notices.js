// Keeping messages in sight, and Gradio's slips out of it.

function float(problem) {
  const { top, bottom } = problem.getBoundingClientRect();
  const covered = document.querySelector("#result")?.offsetHeight ?? 0;
  if (top >= 0 && bottom > 0 && bottom < window.innerHeight - covered) return null;
  const copy = Object.assign(document.createElement("button"), { id: "floating", title: "Close" });
  copy.textContent = problem.textContent;
  copy.onclick = () => copy.remove();
  return document.body.appendChild(copy);
}

function mend() {
  for (const button of document.querySelectorAll('[aria-label="common.upload"]')) {
    button.ariaLabel = button.title = "Add files";
  }
  for (const size of document.querySelectorAll(".file-preview .download a")) {
    size.classList.toggle("empty-file", /^\s*0\.0\s*B/.test(size.textContent));
  }
}

/** A new problem that lies off the screen also floats over the page, until it is solved. */
export function watchNotices() {
  let shown = [];
  let floating = null;
  new MutationObserver(() => {
    mend();
    const problems = [...document.querySelectorAll("p.problem")];
    const fresh = problems.find((each) => !shown.includes(each.textContent));
    shown = problems.map((each) => each.textContent);
    if (fresh || !shown.includes(floating?.textContent)) floating?.remove();
    if (fresh) floating = float(fresh);
  }).observe(document.body, { childList: true, subtree: true, characterData: true });
}
