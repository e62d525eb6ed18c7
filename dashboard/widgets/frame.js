// The browser's half of frame.py. All text from the kernel goes in as text, never as HTML.

const LOGO = `<svg viewBox="0 0 22 22" width="22" height="22" aria-hidden="true">
  <circle cx="6" cy="6" r="5" fill="#56b4e9"/><circle cx="16" cy="6" r="5" fill="#e69f00"/>
  <circle cx="6" cy="16" r="5" fill="#1fbf93"/><circle cx="16" cy="16" r="5" fill="#e092bd"/></svg>`;
const TOOLS = { link: "Copy link", table: "CSV", figure: "Figure", code: "Code" };

function element(tag, text, onclick, current) {
  const made = Object.assign(document.createElement(tag), { textContent: text, onclick });
  if (current) made.setAttribute("aria-current", "true");
  return made;
}

function save(name, blob) {
  const url = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

function render({ model, el }) {
  el.innerHTML = `<nav aria-label="Pages"><b>${LOGO}catlib</b><div></div></nav>
    <header><h1></h1><div class="cl-tabs" role="group" aria-label="Views"></div></header>
    <footer><div class="cl-suggestions"></div><p class="cl-message" role="status"></p>
      <button class="cl-stop cl-button" hidden>Stop</button><div class="cl-tools"></div></footer>
    <progress hidden></progress>
    <dialog><h2></h2><pre tabindex="0"></pre>
      <form method="dialog"><button class="cl-button">Close</button></form></dialog>`;
  const find = (selector) => el.querySelector(selector);
  const request = (type, details) => model.send({ type, ...details });
  const ownsAddress = model.get("pages").length > 0;
  find("nav").hidden = !ownsAddress;
  find(".cl-stop").onclick = () => request("stop");

  const showText = (title, text) => {
    find("dialog h2").textContent = title;
    find("dialog pre").textContent = text;
    find("dialog").showModal();
    getSelection().selectAllChildren(find("dialog pre"));
  };
  // The token that let this visitor in stays in the link, for those it is passed to.
  const token = new URLSearchParams(location.search).get("token");
  const address = () => {
    const url = new URL(`?${model.get("status").query}`, location.href);
    if (token) url.searchParams.set("token", token);
    return url.href;
  };
  const tools = {
    link: async ({ target }) => {
      // Browsers offer the clipboard only on HTTPS and on loopback.
      if (!navigator.clipboard) return showText("A link to this state", address());
      await navigator.clipboard.writeText(address());
      target.textContent = "Copied";
      setTimeout(() => (target.textContent = TOOLS.link), 1500);
    },
    figure: async () => {
      const stage = el.closest(".cl-app").querySelector(".cl-view:not(.cl-hidden) .cl-stage");
      save(`catlib-${model.get("heading").view}.png`, await snapshot(stage));
    },
    table: () => request("table"),
    code: () => request("code"),
  };

  // A pointer that rests on a link usually clicks it, so the kernel starts building that view.
  const buildSoon = (destination) => (event) => {
    const timer = setTimeout(() => request("soon", destination), 70);
    event.target.onpointerleave = () => clearTimeout(timer);
  };
  const links = model.get("pages").map(([page, title]) => {
    const link = element("a", title, (event) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      request("page", { page });
    });
    return Object.assign(link, { onpointerenter: buildSoon({ page }), href: `?page=${page}`, page });
  });
  find("nav div").append(...links);

  const showHeading = () => {
    const { page, view, tabs = [], question = "", suggestions = [], tools: offered = [] } =
      model.get("heading");
    for (const link of links) link.setAttribute("aria-current", link.page === page);
    find("h1").textContent = question;
    const tabHadFocus = find(".cl-tabs").contains(document.activeElement);
    find(".cl-tabs").replaceChildren(
      ...tabs.map(([name, title]) =>
        Object.assign(
          element("button", title, () => request("page", { page, view: name }), name === view),
          { onpointerenter: buildSoon({ page, view: name }) },
        ),
      ),
    );
    if (tabHadFocus) find(".cl-tabs [aria-current]")?.focus();
    find(".cl-suggestions").replaceChildren(
      ...suggestions.map((label, index) =>
        element("button", label, () => request("suggestion", { index })),
      ),
    );
    find(".cl-tools").replaceChildren(
      ...offered
        .filter((tool) => ownsAddress || tool !== "link")
        .map((tool) => element("button", TOOLS[tool], tools[tool])),
    );
  };

  let addressTimer;
  const showStatus = () => {
    const status = model.get("status");
    const message = find(".cl-message");
    const text = status.error || status.activity || status.notice || "";
    if (message.textContent !== text) message.textContent = text;
    message.classList.toggle("cl-error", Boolean(status.error));
    find(".cl-stop").hidden = !status.stoppable;
    const bar = find("progress");
    bar.hidden = !status.busy;
    if (status.progress == null) bar.removeAttribute("value");
    else bar.value = status.progress;
    [...find(".cl-suggestions").children].forEach((button, index) =>
      button.setAttribute("aria-pressed", index === status.suggestion),
    );
    Object.assign(el.dataset, { busy: status.busy, drawn: status.drawn });
    // Browsers limit how often the address may change, so it waits for a drag to end.
    clearTimeout(addressTimer);
    if (ownsAddress && status.query) {
      addressTimer = setTimeout(() => history.replaceState(null, "", address()), 200);
    }
  };

  model.on("change:heading", showHeading);
  model.on("change:status", showStatus);
  model.on("msg:custom", (message, buffers) => {
    if (message.type === "download") save(message.name, new Blob(buffers));
    else showText("The same numbers, in Python", message.code);
  });
  document.getElementById("starting")?.remove();
  document.getElementById("notice")?.remove();
  showHeading();
  showStatus();
  if (ownsAddress) request("link", { query: location.search.slice(1) });
}

export default { render };
