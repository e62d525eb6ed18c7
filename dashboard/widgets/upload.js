// The browser's half of upload.py.

const megabytes = (bytes) => `${Math.ceil(bytes / 1e6)} MB`;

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
  button.title = `Up to ${megabytes(model.get("limit"))}`;
  button.onclick = () => input.click();
  Object.assign(input, { accept: model.get("accept"), multiple: model.get("multiple") });

  input.onchange = async () => {
    const files = [...input.files];
    input.value = "";
    const size = files.reduce((total, file) => total + file.size, 0);
    const limit = model.get("limit");
    refusal.textContent =
      size > limit ? `That is ${megabytes(size)}; the limit is ${megabytes(limit)}.` : "";
    if (size > limit || files.length === 0) return;
    const contents = await Promise.all(files.map((file) => file.arrayBuffer()));
    model.send({ names: files.map((file) => file.name) }, undefined, contents);
  };
}

export default { render };
