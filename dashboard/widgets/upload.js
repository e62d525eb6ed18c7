// The browser's half of upload.py.

// Jupyter closes the connection at a message of 10 MB, and some proxies at 1 MB.
const PIECE_BYTES = 900_000;
const PATIENCE_MS = 20_000;
const SILENCE = "The server is not answering. It may be busy, or the connection may be lost.";

const megabytes = (bytes) => `${Math.ceil(bytes / 1e6)} MB`;

// The files of a dropped file or folder, each with its path.
async function filesOf(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; )
    for (const each of some) found.push(...(await filesOf(each)));
  return found;
}

function render({ model, el }) {
  el.innerHTML = `<button type="button" class="cl-button"></button>
    <input type="file" hidden><p role="alert"></p>`;
  const [button, input, refusal] = el.children;
  const showLabel = () => (button.textContent = model.get("label"));
  showLabel();
  model.on("change:label", showLabel);
  // anywidget applies a widget's classes only once.
  model.on("change:_dom_classes", () =>
    el.classList.toggle("cl-hidden", model.get("_dom_classes").includes("cl-hidden")),
  );
  const [limit, largest] = [model.get("limit"), model.get("largest")];
  // Photographs come in folders, among films and other large files that need not be sent.
  const takesFolders = limit > largest;
  button.title = `Up to ${megabytes(largest)}${takesFolders ? " each" : ""}`;
  button.onclick = () => input.click();
  Object.assign(input, { accept: model.get("accept"), multiple: model.get("multiple") });
  input.webkitdirectory = model.get("folder");

  // Only the newest piece awaits an answer, so choosing again ends an upload that is under way.
  let awaited, silence;
  model.on("msg:custom", (reply) => reply.id === awaited?.id && awaited.resolve(reply));
  const sendPiece = (message, piece) =>
    new Promise((resolve) => {
      awaited = { id: Math.random(), resolve };
      clearTimeout(silence);
      silence = setTimeout(() => (refusal.textContent = SILENCE), PATIENCE_MS);
      model.send({ ...message, id: awaited.id }, undefined, [piece]);
    });

  let newest;
  const send = async (named) => {
    const wanted = (name) => input.accept.split(",").some((end) => name.toLowerCase().endsWith(end));
    const files = named.map(([name, file]) => (takesFolders && !wanted(name) ? new Blob() : file));
    const whole = (newest = new Blob(files));
    if (whole.size > limit)
      throw new Error(`That is ${megabytes(whole.size)}; the limit is ${megabytes(limit)}.`);
    for (const file of files.filter((each) => each.size > largest))
      throw new Error(`${file.name} is ${megabytes(file.size)}; the limit is ${megabytes(largest)}.`);
    const about = { names: named.map(([name]) => name), sizes: files.map((file) => file.size) };
    let start = 0;
    do {
      const piece = await whole.slice(start, start + PIECE_BYTES).arrayBuffer();
      if (whole !== newest) return;
      refusal.textContent = "";
      if (start) button.textContent = `Sending… ${Math.round((100 * start) / whole.size)}%`;
      const reply = await sendPiece({ ...about, start }, piece);
      if (reply.refusal) throw new Error(reply.refusal);
      start += PIECE_BYTES;
    } while (start < whole.size);
    refusal.textContent = "";
  };
  const take = async (finding) => {
    await Promise.resolve(finding)
      .then((named) => named.length && send(named))
      .catch((error) => (refusal.textContent = error.message));
    clearTimeout(silence);
    showLabel();
  };
  input.onchange = () => {
    take([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
    input.value = "";
  };
  if (!takesFolders) return;
  el.ondragover = (event) => event.preventDefault();
  el.ondrop = (event) => {
    event.preventDefault();
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry ? filesOf(entry) : [[file.name, file]];
    });
    take(Promise.all(found).then((each) => each.flat()));
  };
}

export default { render };
