// The browser's half of bridge.py.

const SHAPES = {
  dot: '<circle cx="8" cy="6" r="4.5"/>',
  ring: '<circle cx="8" cy="6" r="4" fill="none" stroke-width="2"/>',
  square: '<rect x="3" y="1" width="10" height="10" rx="2"/>',
  diamond: '<path d="M8 0l6 6-6 6-6-6z"/>',
  triangle: '<path d="M8 0l6 11H2z"/>',
  inverted_triangle: '<path d="M8 12l6-11H2z"/>',
  plus: '<path d="M2 6h12M8 0v12" stroke-width="4"/>',
  star: '<path d="M8 0l3.7 11.4L2 4.4h12l-9.7 7z"/>',
  hex: '<path d="M2 6l3-5h6l3 5-3 5H5z"/>',
  square_pin: '<path d="M2 0q6 4 12 0q-4 6 0 12q-6-4-12 0q4-6 0-12z"/>',
  line: '<path d="M0 6h16" stroke-width="3"/>',
  dash: '<path d="M0 6h16" stroke-width="3" stroke-dasharray="6 4"/>',
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const CURSOR_STEPS = 16;
const HOLD_MS = 250;
const SLIP_PIXELS = 8;
// Each widget has its own copy of this module, and any of them may be sent the others' patches.
const onScreen = (window.catlibPlots ??= new Map());

function legendEntry([label, color, shape]) {
  const entry = document.createElement("span");
  entry.innerHTML = `<svg viewBox="0 0 16 12" width="16" height="12" stroke-width="0">${SHAPES[shape] ?? SHAPES.dot}</svg>`;
  Object.assign(entry.firstChild.style, { fill: color, stroke: color });
  entry.append(label);
  return entry;
}

function showTraits(model, el, canvas) {
  const show = {
    // anywidget applies a widget's classes only once.
    _dom_classes: (names) => el.classList.toggle("cl-hidden", names.includes("cl-hidden")),
    title: (text) => {
      el.querySelector("h3").textContent = text;
      canvas.setAttribute("aria-label", text);
    },
    note: (text) => (el.querySelector(".cl-note").textContent = text),
    legend: (keys) => el.querySelector(".cl-legend").replaceChildren(...keys.map(legendEntry)),
    aspect: (ratio) => {
      canvas.classList.toggle("cl-fixed-aspect", ratio > 0);
      canvas.parentNode.style.setProperty("--aspect", ratio || 1.4);
    },
    headroom: (pixels) => canvas.style.setProperty("--headroom", `calc(${pixels} * var(--px))`),
    interactive: (on) => {
      canvas.classList.toggle("cl-interactive", on);
      canvas.setAttribute("role", on ? "application" : "img");
      if (on) canvas.tabIndex = 0;
    },
  };
  for (const [name, apply] of Object.entries(show)) {
    apply(model.get(name));
    model.on(`change:${name}`, () => apply(model.get(name)));
  }
}

// Returns the function to call when the kernel is ready for more events.
function reportPointer(model, canvas) {
  const cursor = canvas.querySelector(".cl-cursor");
  const cursorAt = [CURSOR_STEPS / 2, CURSOR_STEPS / 2];
  let queue = [];
  let waiting = false;
  let pressed = false;
  let last;

  const flush = () => {
    waiting = queue.length > 0;
    if (waiting) model.send({ type: "pointer", events: queue });
    queue = [];
  };
  const report = (kind, [left, top], shift) => {
    const { bbox, x_scale, y_scale } = canvas.plotView.frame;
    if (kind === "press" && !bbox.contains(left, top)) return false;
    const [x, y] = (last = bbox.clip(left, top));
    queue.push([kind, x_scale.invert(x), y_scale.invert(y), shift]);
    if (!waiting) flush();
    return true;
  };
  const position = (event) => {
    const box = canvas.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  };
  const listen = (name, handler) =>
    canvas.addEventListener(
      name,
      (event) => model.get("interactive") && canvas.plotView && handler(event),
      { capture: true, passive: false },
    );

  // A finger may be about to scroll, so it presses only once it rests, lifts or moves sideways.
  let undecided = null;
  const decide = (presses) => {
    if (!undecided) return;
    clearTimeout(undecided.timer);
    pressed = presses && report("press", undecided.at, false);
    undecided = null;
  };
  listen("pointerdown", (event) => {
    decide(false);
    if (event.pointerType === "touch") {
      if (event.isPrimary) undecided = { at: position(event), timer: setTimeout(decide, HOLD_MS, true) };
      return;
    }
    pressed = event.button === 0 && report("press", position(event), event.shiftKey);
    // Bokeh may take this capture for an element inside the canvas; events still pass through here.
    if (pressed) canvas.setPointerCapture(event.pointerId);
  });
  listen("pointermove", (event) => {
    if (undecided) {
      const [across, down] = position(event).map((at, axis) => Math.abs(at - undecided.at[axis]));
      if (across + down > SLIP_PIXELS) decide(across > down);
    }
    if (pressed) report("drag", position(event), event.shiftKey);
  });
  listen("touchmove", (event) => pressed && event.cancelable && event.preventDefault());
  listen("contextmenu", (event) => pressed && event.preventDefault());
  for (const ending of ["pointerup", "pointercancel"]) {
    listen(ending, (event) => {
      decide(ending === "pointerup");
      // A cancelled pointer has no position.
      if (pressed) report("release", ending === "pointerup" ? position(event) : last, event.shiftKey);
      pressed = false;
    });
  }
  listen("dblclick", (event) => report("double", position(event), event.shiftKey));
  listen("keydown", (event) => {
    const kinds = { Enter: ["press", "release"], " ": ["press", "release"], Delete: ["double"] };
    if (!(event.key in ARROWS || event.key in kinds)) return;
    event.preventDefault();
    (ARROWS[event.key] ?? []).forEach((step, axis) => {
      cursorAt[axis] = Math.min(Math.max(cursorAt[axis] + step, 0), CURSOR_STEPS - 1);
    });
    const { left, top, width, height } = canvas.plotView.frame.bbox;
    const [across, down] = cursorAt.map((step) => (step + 0.5) / CURSOR_STEPS);
    const point = [left + width * across, top + height * down];
    [cursor.style.left, cursor.style.top] = point.map((at) => `${at}px`);
    for (const kind of kinds[event.key] ?? []) report(kind, point, event.shiftKey);
  });
  return flush;
}

function initialize({ model }) {
  model.on("msg:custom", ({ type, patches, ids }, buffers) => {
    if (type !== "patches") return;
    const bytes = buffers.map((b) => b.buffer.slice(b.byteOffset, b.byteOffset + b.byteLength));
    const byId = new Map(ids.map((id, index) => [id, bytes[index]]));
    for (const { key, bokehDocument, growth } of onScreen.values()) {
      if (!(key in patches)) continue;
      bokehDocument.apply_json_patch({ events: patches[key] }, byId);
      if (growth.zoom !== 1) growth.grow();
    }
  });
}

function render({ model, el }) {
  el.innerHTML = `<header><h3></h3><div class="cl-legend"></div></header>
    <div class="cl-plot"><div class="cl-canvas"><div class="cl-cursor"></div></div></div>
    <p class="cl-note"></p>`;
  const canvas = el.querySelector(".cl-canvas");
  showTraits(model, el, canvas);
  const kernelReady = reportPointer(model, canvas);

  // Replies go to every view of the widget, so each view marks its own requests.
  const view = Math.random();
  // Each repaint makes the browser go through the style sheets of every figure in the page, hidden
  // or not. So a hidden figure waits outside the page.
  const place = () => {
    const figure = canvas.plotView.el;
    if (!canvas.offsetParent) return figure.remove();
    if (!figure.parentNode) canvas.append(figure);
    onScreen.get(el)?.growth.fitScreen();
  };
  const resizing = new ResizeObserver(place);
  let views, scriptLoaded;
  const receive = async (message, buffers) => {
    if (message.type === "ready") {
      kernelReady();
    } else if (message.view !== view) {
      return;
    } else if (message.type === "script") {
      const script = document.createElement("script");
      script.textContent = new TextDecoder().decode(buffers[0]);
      document.head.append(script);
      scriptLoaded();
    } else if (message.type === "document") {
      Bokeh.set_log_level("warn");
      const bokehDocument = Bokeh.require("document").Document.from_json(message.document);
      const growth = new Growth(bokehDocument, canvas);
      growth.fitScreen();
      onScreen.set(el, { key: model.get("key"), bokehDocument, growth });
      const { add_document_standalone } = Bokeh.require("embed/standalone");
      views = await add_document_standalone(bokehDocument, canvas);
      [canvas.plotView] = views.roots;
      resizing.observe(canvas);
      place();
    }
  };
  model.on("msg:custom", receive);

  // The app's template starts this download itself; in JupyterLab the kernel sends the script.
  window.catlibBokeh ??= new Promise((resolve) => {
    scriptLoaded = resolve;
    model.send({ type: "script", view });
  });
  window.catlibBokeh.then(() => model.send({ type: "document", view }));
  return () => {
    resizing.disconnect();
    onScreen.delete(el);
    views?.clear();
  };
}

export default { initialize, render };
