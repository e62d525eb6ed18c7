// The browser's half of frame.py. All text from the kernel goes in as text, never as HTML.

const LOGO = `<svg viewBox="0 0 22 22" width="22" height="22" aria-hidden="true">
  <circle cx="6" cy="6" r="5" fill="#56b4e9"/><circle cx="16" cy="6" r="5" fill="#e69f00"/>
  <circle cx="6" cy="16" r="5" fill="#1fbf93"/><circle cx="16" cy="16" r="5" fill="#e092bd"/></svg>`;
const TOOLS = {
  undo: "Undo", redo: "Redo", link: "Copy link", table: "CSV", figure: "Figure", code: "Code",
};
const KEYS = { undo: "Ctrl-Z or ⌘Z", redo: "Ctrl-Shift-Z or ⇧⌘Z" };
const NO_FILE = "The link holds the settings only. Your uploaded file is not included.";
const LOOK_MS = 3000;

function element(tag, text, onclick, current) {
  const made = Object.assign(document.createElement(tag), { textContent: text, onclick });
  if (current) made.setAttribute("aria-current", "true");
  return made;
}

// On a phone the pages and the tabs are strips that scroll sideways.
function bringAlongside(current) {
  if (!matchMedia("(max-width: 900px)").matches) return;
  const strip = current.closest("div");
  const [inner, outer] = [current, strip].map((each) => each.getBoundingClientRect());
  strip.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
}

function save(name, blob) {
  const url = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

// ipywidgets lets a stepped slider's number be edited, but then ignores it. See sliders.py.
function passOnTypedNumbers(listen, request) {
  const sliderOf = ({ target }) =>
    target.matches(".widget-readout") && target.closest(".cl-stepped")?.className.match(/cl-slider-(\d+)/);
  let before;
  listen("focusin", (event) => sliderOf(event) && (before = event.target.textContent));
  listen("keydown", (event) => {
    if (!sliderOf(event) || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") event.target.textContent = before;
    event.target.blur();
  });
  let edited = false;
  listen("input", (event) => (edited = Boolean(sliderOf(event))));
  listen("focusout", (event) => {
    const slider = sliderOf(event);
    if (!slider || !edited) return;
    const text = event.target.textContent;
    // The number changes only when the kernel has accepted it.
    event.target.textContent = before;
    edited = false;
    if (text !== before) request("typed", { slider: Number(slider[1]), text });
  });
}

function render({ model, el }) {
  el.innerHTML = `<nav aria-label="Pages"><b>${LOGO}catlib</b><div></div></nav>
    <header><h1></h1><div class="cl-tabs" role="group" aria-label="Views"></div></header>
    <div class="cl-guide"><div class="cl-suggestions"></div><div class="cl-status">
      <p class="cl-message" role="status"></p><button class="cl-stop cl-button" hidden>Stop</button>
      </div><div class="cl-tools"></div></div>
    <progress hidden></progress>
    <dialog><h2></h2><pre tabindex="0"></pre>
      <form method="dialog"><button class="cl-button">Close</button></form></dialog>`;
  const find = (selector) => el.querySelector(selector);
  const request = (type, details) => model.send({ type, ...details });
  const ownsAddress = model.get("menu").length > 0;
  const removal = new AbortController();
  const { signal } = removal;
  const address = ownsAddress ? new Address(request, model.get("invitation"), signal) : null;
  // In a notebook, events elsewhere on the page are not this app's.
  const listen = (type, handler) =>
    document.addEventListener(
      type,
      (event) => (ownsAddress || el.closest(".cl-app")?.contains(event.target)) && handler(event),
      { signal, capture: true },
    );
  find("nav").hidden = !ownsAddress;
  find(".cl-stop").onclick = () => request("stop");

  const showText = (title, text) => {
    find("dialog h2").textContent = title;
    find("dialog pre").textContent = text;
    find("dialog").showModal();
    getSelection().selectAllChildren(find("dialog pre"));
  };
  const copyLink = async ({ target }) => {
    const { query } = model.get("status");
    const link = new URL(address.link(query), location.href).href;
    const lacksFile = new URLSearchParams(query).has("upload");
    // Browsers offer the clipboard only on HTTPS and on loopback.
    if (!navigator.clipboard) return showText(lacksFile ? NO_FILE : "A link to this state", link);
    await navigator.clipboard.writeText(link);
    target.textContent = lacksFile ? "Copied, without your file" : "Copied";
    if (lacksFile) find(".cl-message").textContent = NO_FILE;
    setTimeout(() => (target.textContent = TOOLS.link), lacksFile ? 4000 : 1500);
  };
  const saveFigure = async ({ name, caution }) => {
    // The last results came just ahead of this message, and have yet to be drawn.
    await new Promise((resolve) => setTimeout(resolve, 50));
    const stage = el.closest(".cl-app").querySelector(".cl-view:not(.cl-hidden) .cl-stage");
    const card = alone?.offsetParent ? alone : panels.filling;
    alone = null;
    save(card ? panelFileName(name, card) : name, await snapshot(card ?? stage, caution));
  };
  // The card whose own button asked for the next figure.
  let alone = null;
  const panels = new Panels(listen, (card) => {
    alone = card;
    request("figure");
  });
  const toolButton = (tool) => {
    const ask = () => {
      if (tool === "figure") alone = null;
      request(tool);
    };
    const button = element("button", TOOLS[tool], tool === "link" ? copyLink : ask);
    return Object.assign(button, { name: tool, title: KEYS[tool] ?? "" });
  };
  listen("keydown", (event) => {
    const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
    const way = { z: event.shiftKey ? "redo" : "undo", y: event.ctrlKey && "redo" }[key];
    if (!way || event.target.matches(":read-write") || !find(`.cl-tools [name=${way}]`)) return;
    event.preventDefault();
    request(way);
  });
  passOnTypedNumbers(listen, request);
  letSwipesScroll(listen);
  const looking = setInterval(
    () => model.get("status").watching && !document.hidden && request("look"),
    LOOK_MS,
  );

  const goTo = (place) => {
    const { page, view } = model.get("heading");
    const moves = place.page !== page || (place.view ?? view) !== view;
    if (address && moves) address.visit(place);
    else request("page", place);
  };
  // A pointer that rests on a link usually clicks it, so the kernel starts building that view.
  const buildSoon = (destination) => (event) => {
    const timer = setTimeout(() => request("soon", destination), 70);
    event.target.onpointerleave = () => clearTimeout(timer);
  };
  const pageLink = ([page, title]) => {
    const link = element("a", title, (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      goTo({ page });
    });
    const href = address.link(`page=${page}`);
    return Object.assign(link, { onpointerenter: buildSoon({ page }), href, page });
  };
  for (const [heading, pages] of model.get("menu")) {
    const group = Object.assign(document.createElement("section"), { ariaLabel: heading });
    group.append(element("small", heading), ...pages.map(pageLink));
    find("nav div").append(group);
  }
  const links = el.querySelectorAll("nav a");

  const showHeading = () => {
    const { page, view, tabs = [], question = "", suggestions = [], tools: offered = [] } =
      model.get("heading");
    for (const link of links) link.setAttribute("aria-current", link.page === page);
    find("h1").textContent = question;
    const tabHadFocus = find(".cl-tabs").contains(document.activeElement);
    find(".cl-tabs").replaceChildren(
      ...tabs.map(([name, title]) =>
        Object.assign(
          element("button", title, () => goTo({ page, view: name }), name === view),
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
      ...offered.filter((tool) => ownsAddress || tool !== "link").map(toolButton),
      element("button", "Glossary", () => el.dispatchEvent(new Event("glossary", { bubbles: true }))),
    );
    for (const current of el.querySelectorAll("[aria-current=true]")) bringAlongside(current);
    showStatus();
  };

  const showStatus = () => {
    const status = model.get("status");
    const message = find(".cl-message");
    const notice = [status.notice, status.first_step].filter(Boolean).join(" ");
    const text = status.error || status.activity || notice;
    const bold = (text === notice && status.first_step) || "";
    if (message.textContent !== text) {
      message.textContent = text.slice(0, text.length - bold.length);
      if (bold) message.append(element("b", bold));
    }
    if (find(".cl-status").dataset.notice !== notice) find(".cl-status").dataset.notice = notice;
    message.classList.toggle("cl-error", Boolean(status.error));
    find(".cl-stop").hidden = !status.stoppable;
    const bar = find("progress");
    bar.hidden = !status.busy;
    if (status.progress == null) bar.removeAttribute("value");
    else bar.value = status.progress;
    [...find(".cl-suggestions").children].forEach((button, index) =>
      button.setAttribute("aria-pressed", index === status.suggestion),
    );
    for (const button of el.querySelectorAll(".cl-tools :is([name=undo], [name=redo])"))
      button.disabled = !status.steps?.includes(button.name);
    Object.assign(el.dataset, { busy: status.busy, drawn: status.drawn });
    panels.dropIfHidden();
    address?.show(status);
  };

  model.on("change:heading", showHeading);
  model.on("change:status", showStatus);
  model.on("msg:custom", (message, buffers) => {
    if (message.type === "download") save(message.name, new Blob(buffers));
    else if (message.type === "go") goTo(message.place);
    else if (message.type === "figure") saveFigure(message);
    else showText(message.title, message.code);
  });
  document.getElementById("starting")?.remove();
  document.getElementById("notice")?.remove();
  showHeading();
  address?.follow();
  return () => {
    removal.abort();
    clearInterval(looking);
  };
}

export default { render };
