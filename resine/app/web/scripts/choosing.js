// Gradio refuses a whole selection for one oversized file, and shows that file's name as HTML.
// So an empty stand-in is sent in its place, and the server names it like any other bad file.
(() => {
  const tooLarge = (file) => file.size > window.gradio_config.max_file_size;
  const standIn = (file) => new File([], file.name, { type: "application/x-oversized" });

  function replaced(files) {
    if (!files || ![...files].some(tooLarge)) return null;
    const transfer = new DataTransfer();
    for (const file of files) transfer.items.add(tooLarge(file) ? standIn(file) : file);
    return transfer;
  }

  function onChoice({ target }) {
    const transfer = replaced(target.files);
    if (transfer) target.files = transfer.files;
  }

  function onDrop(event) {
    const transfer = replaced(event.dataTransfer?.files);
    if (transfer) Object.defineProperty(event, "dataTransfer", { value: transfer });
  }

  document.addEventListener("change", onChoice, true);
  document.addEventListener("drop", onDrop, true);
})();
