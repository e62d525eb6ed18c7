// The trial screen, for the join page and the dashboard. desk.py lists its requests.
// Only the pictures, which are ours, go in as HTML.

const KEY_NAME = "catlib-resume-key";
const ARROWS = {
  2: ["ArrowLeft", "ArrowRight"],
  3: ["ArrowLeft", "ArrowDown", "ArrowRight"],
  4: ["ArrowLeft", "ArrowUp", "ArrowDown", "ArrowRight"],
};
const GLYPHS = { ArrowLeft: "←", ArrowUp: "↑", ArrowDown: "↓", ArrowRight: "→", Enter: "Enter" };
const FORMS = [[true, "Short: about 3 minutes"], [false, "Full: 5 minutes or more"]];
const GAP_MS = 200;
const SLOW_MS = 1500;
const REFUSAL_MS = 8000;
// How often each screen asks whether the teacher, or another tab, has moved things on.
const LOOK_MS = { trial: 4000, briefing: 4000, placing: 400, other: 1500 };

function make(tag, className, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), { className }, properties);
  made.append(...children.filter(Boolean));
  return made;
}

const words = (className, ...children) => make("p", className, {}, ...children);
const title = (text) => make("h2", "", {}, text);
const drawing = (className, innerHTML) => make("span", className, { innerHTML });
const button = (label, onclick, look = "") =>
  make("button", `cl-button ${look}`, { onclick, type: "button" }, label);
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
const newKey = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");

// Sends one request at a time, again and again until it is answered. A newer one replaces it.
class Courier {
  #turn = 0;
  hurry = () => {};

  constructor(send, onTrouble) {
    Object.assign(this, { send, onTrouble });
  }

  drop() {
    return ++this.#turn;
  }

  async deliver(request) {
    const turn = this.drop();
    const current = () => turn === this.#turn;
    const slow = setTimeout(() => current() && this.onTrouble(), SLOW_MS);
    for (let attempt = 0; current(); attempt++) {
      const abort = new AbortController();
      const timer = setTimeout(() => abort.abort(), Math.min(3000 + 2000 * attempt, 12_000));
      this.hurry = () => abort.abort();
      const reply = await this.send(request, abort.signal).catch(() => null);
      clearTimeout(timer);
      if (reply) clearTimeout(slow);
      if (!current()) break;
      if (reply && !reply.again) return reply;
      if (reply || attempt) this.onTrouble(reply?.problem);
      // Chance keeps a whole hall from coming back in the same instant.
      const rest = Math.min(200 * 2 ** attempt, 1500) * (0.5 + Math.random());
      if (!abort.signal.aborted) await new Promise((done) => setTimeout((this.hurry = done), rest));
    }
    return null;
  }
}

function ownMap({ title: caption, columns, cells }, pictures) {
  const cell = ([stimulus, answer, right]) => {
    const made = drawing("", pictures[stimulus]);
    Object.assign(made.dataset, { stimulus, answer: answer ?? "" });
    if (answer) made.append(make("i", "", {}, `${answer}${{ true: " ✓", false: " ✗" }[right] ?? ""}`));
    return made;
  };
  const sheet = make("div", "cl-map", { style: `--columns: ${columns}` }, ...cells.map(cell));
  return make("figure", "", {}, make("figcaption", "", {}, caption), sheet);
}

function fitParts(fit, full) {
  if (!fit) return [words("cl-best-fit cl-pulse", "Fitting the models to your answers…")];
  const bar = ([name, share]) =>
    make("li", "", { style: `--share: ${100 * share}%` }, make("span", "", {}, name), share.toFixed(2));
  const bars = full && fit.bars?.length && make("ol", "cl-bars", {}, ...fit.bars.map(bar));
  const note = bars && words("cl-small", "A bar is the chance that a model gave to your typical answer.");
  return [words("cl-best-fit", fit.verdict), bars, note].filter(Boolean);
}

/* Runs the screen in `el`, and returns its `showMenu`, `showFit` and `close`. `host` has:
 *   send(request, signal)  a promise of the reply
 *   menu()                 as from desk.py, with the `experiment` and `short` chosen, and `fixed`
 *   pick(changes)          changes that choice
 *   leave()                is told when a run's results are put away
 *   storage                where the key is kept, if anywhere
 *   inHall                 whether to follow the teacher
 *   named                  whether a link has named an experiment, whose menu then opens at once
 *   dashboard              its address, for when students may open it
 *   hasCards(experiment)   whether the host shows that experiment's maps itself
 */
function trialScreen(el, host) {
  let key = host.storage?.getItem(KEY_NAME);
  let latest = {};
  let results, fit, passed, drawn, looking, shownAt;
  let choosing = !host.inHall || host.named;
  let hotkeys = {};
  let refusedAt = 0;
  const removal = new AbortController();
  const find = (selector) => el.querySelector(selector);
  const problem = make("p", "cl-problem", { role: "alert" });
  el.tabIndex = -1;
  // Otherwise JupyterLab takes A and B to insert cells.
  el.dataset.lmSuppressShortcuts = "true";

  const courier = new Courier(host.send, (cause) => {
    const answering = el.dataset.step === "trial" && el.dataset.waiting === "true";
    const comfort = answering ? "Your answer is kept here, and will be sent again." : "Still trying…";
    problem.textContent = `${cause ?? "No connection."} ${comfort}`;
  });
  const renewKey = () => {
    key = newKey();
    host.storage?.setItem(KEY_NAME, key);
  };

  const ask = async (type, details) => {
    clearTimeout(looking);
    const acts = type !== "look";
    if (acts) {
      el.dataset.waiting = true;
      [hotkeys, drawn] = [{}, null];
    }
    const reply = await courier.deliver({ type, key, shown: results?.number, ...details });
    if (!reply) return;
    // A refusal stays up for long enough to be read.
    if (reply.problem) refusedAt = Date.now();
    if (acts || reply.problem || Date.now() > refusedAt + REFUSAL_MS)
      problem.textContent = reply.problem ?? "";
    if (!reply.problem) {
      if (type === "answer") await giveFeedback(reply.feedback);
      accept(reply);
    }
    show();
    if (!host.inHall) return;
    const placing = latest.run?.kind === "waiting" && !latest.run.position;
    const wait = LOOK_MS[placing ? "placing" : el.dataset.step] ?? LOOK_MS.other;
    looking = setTimeout(() => ask("look"), wait * (0.8 + 0.4 * Math.random()));
  };

  const accept = (reply) => {
    const { run } = reply;
    if (latest.run?.kind === "waiting" && run?.kind === "trial") navigator.vibrate?.([150, 80, 150]);
    if (run?.results) {
      // A link to another experiment opens its menu, and not an earlier run's results.
      const other = choosing && !("run" in latest) && run.experiment !== host.menu().experiment;
      if (other) leave(run);
      [results, fit] = [{ ...run.results, number: run.number }, null];
    }
    if (host.inHall && (reply.round || run?.kind === "trial")) choosing = false;
    latest = reply;
    if (reply.fit && !fit) showFit(reply.fit);
  };

  const giveFeedback = async (feedback) => {
    if (feedback) {
      const { right, label, seconds } = feedback;
      const line = find(".cl-feedback");
      line.textContent = right ? `✓ Right, it is ${label}` : `✗ No, it is ${label}`;
      Object.assign(line.dataset, { right, label });
      find(`.cl-answers [value="${label}"]`)?.classList.add("cl-correct");
      await pause(1000 * seconds);
    }
    // A blank moment shows that a new picture has come, even if it looks like the last.
    find(".cl-stimulus")?.replaceChildren();
    await pause(GAP_MS);
  };

  const show = () => {
    const { run, round, free = true, dashboard } = latest;
    const ended = run?.kind === "ended" && run.number !== passed;
    const calls = round && round.number !== run?.round;
    let scene;
    if (run?.kind === "trial") scene = [run.briefing ? showBriefing : showTrial, run, calls && round];
    else if (run?.kind === "waiting") scene = [showLine, run, calls && round];
    else if (ended && !calls) scene = [showEnding, run.number, free, round];
    else if (round) scene = [showInvitation, round];
    else scene = choosing && free ? [showMenu] : [showLobby, free, dashboard];
    // Drawing the same again would take a button from under a finger.
    const signature = `${scene[0].name} ${JSON.stringify(scene)}`;
    if (signature === drawn) return;
    const moves = drawn?.split(" ")[0] !== scene[0].name;
    [hotkeys, drawn] = [{}, signature];
    scene[0](...scene.slice(1));
    if (moves && host.inHall) scrollTo(0, 0);
  };
  const fill = (step, ...children) => {
    el.replaceChildren(...children.filter(Boolean), problem);
    Object.assign(el.dataset, { step, waiting: false, brief: false });
  };
  const choose = (wanted) => () => {
    choosing = wanted;
    leave(latest.run);
    show();
  };
  const leave = (run) => {
    passed = run?.number;
    host.leave?.();
  };
  const joinRound = (round) => () => ask("start", { round: round.number });
  const notice = () => words("cl-recorded", host.menu().notice);

  const showLobby = (free, dashboard) =>
    fill(
      "lobby",
      make("div", "cl-dots", { ariaHidden: true }, ...[0, 1, 2, 3].map(() => make("i", ""))),
      title("You are in"),
      words("cl-lead", "Keep this page open. The next round will appear here."),
      free && button("Try one on your own", choose(true), "cl-quiet"),
      dashboard && make("a", "cl-button cl-quiet", { href: host.dashboard }, "Open the dashboard"),
    );

  const showInvitation = (round) => {
    navigator.vibrate?.(150);
    fill(
      "invitation",
      words("cl-small", `Round ${round.number} · ${round.duration}`),
      title(round.title),
      drawing("cl-samples", round.pictures),
      button("Start", joinRound(round), "cl-go"),
      notice(),
    );
  };

  const showLine = ({ number, position, minutes }, round) =>
    fill(
      "waiting",
      title(position ? "Wait for your turn" : "Finding you a place…"),
      position && make("div", "cl-place", {}, make("b", "", {}, `${position}`), "your place in line"),
      position &&
        words("cl-lead", `You will learn from a classmate, in roughly ${minutes} minutes. Keep this page open.`),
      round && button("Join the round", joinRound(round), "cl-go"),
      position && button("Leave the line", () => ask("stop", { number }), "cl-quiet"),
    );

  const showMenu = () => {
    const { groups = [], fixed = [], ...chosen } = host.menu();
    const allowed = (name, value) => !fixed.includes(name) || chosen[name] === value;
    const choice = (name, value, className, ...children) => {
      const onchange = () => host.pick({ [name]: value });
      const checked = chosen[name] === value;
      const input = make("input", "", { type: "radio", name, value, checked, onchange });
      return allowed(name, value) && make("label", className, {}, input, ...children);
    };
    const entry = (each) =>
      choice("experiment", each.key, "cl-entry", drawing("cl-samples", each.pictures), each.title);
    const offered = groups.filter(([, all]) => all.some((each) => allowed("experiment", each.key)));
    const current = groups.flatMap(([, all]) => all).find((each) => each.key === chosen.experiment);
    const start = () => {
      const checked = (name) => find(`[name=${name}]:checked`).value;
      ask("start", { experiment: checked("experiment"), short: checked("short") === "true" });
    };
    const focused = el.contains(document.activeElement) && document.activeElement.name;
    const forms = FORMS.map(([value, label]) => choice("short", value, "", label));
    fill(
      "menu",
      make(
        "form",
        "cl-menu",
        { onsubmit: (event) => event.preventDefault() },
        ...offered.map(([legend, entries]) =>
          make("fieldset", "", {}, make("legend", "", {}, legend), ...entries.map(entry)),
        ),
        make("div", `cl-forms${current?.twoForms ? "" : " cl-unused"}`, {}, ...forms),
        notice(),
        make("footer", "", {}, host.inHall && button("Back", choose(false)), button("Start", start, "cl-go")),
      ),
    );
    if (focused) find(`[name=${focused}]:checked`)?.focus({ preventScroll: true });
  };

  const trialFrame = (run, round, step, middle, buttons) => {
    const idle = () => el.dataset.waiting === "false";
    const stop = () => {
      if (idle() && confirm("Stop this experiment for good?")) ask("stop", { number: run.number });
      // The keys answer only while no button has the focus.
      el.focus({ preventScroll: true });
    };
    fill(
      step,
      make(
        "header",
        "",
        {},
        make("b", "", {}, run.heading),
        make("div", "cl-meter", { style: `--share: ${(100 * run.position) / run.length}%` }),
        `${run.position + 1} of ${run.length}`,
        round
          ? button("Join the round", () => idle() && joinRound(round)(), "cl-call")
          : button("Give up", stop),
      ),
      ...middle,
      make("div", "cl-answers", {}, ...buttons),
    );
    el.focus({ preventScroll: true });
  };
  const answerButton = (label, keys, act) => {
    const made = button(label, () => el.dataset.waiting === "false" && act(made));
    made.append(make("kbd", "", { ariaHidden: true }, GLYPHS[keys[0]]));
    made.value = label;
    for (const name of keys) hotkeys[name] = made;
    return made;
  };

  const showBriefing = (run, round) => {
    const go = answerButton("Continue", ["Enter", " "], () => showTrial(run, round));
    trialFrame(run, round, "briefing", [words("cl-briefing", run.briefing)], [go]);
  };

  const showTrial = (run, round) => {
    const { number, index, choices } = run;
    const answer = (response) => (pressed) => {
      pressed.classList.add("cl-pressed");
      const seconds = Math.round(performance.now() - shownAt) / 1000;
      ask("answer", { number, index, response, seconds });
    };
    [hotkeys, shownAt] = [{}, performance.now()];
    const buttons = choices.map((name, place) => {
      const keys = [ARROWS[choices.length][place], name[0].toLowerCase(), `${place + 1}`];
      return answerButton(name, keys, answer(name));
    });
    if (!choices.length) buttons.push(answerButton("Continue", ["Enter", " "], answer(null)));
    const picture = make("div", "cl-stimulus", { innerHTML: run.picture });
    Object.assign(picture.dataset, { stimulus: run.stimulus, run: number, index });
    const line = make("p", "cl-feedback", { role: "status" }, run.caption);
    trialFrame(run, round, "trial", [picture, line], buttons);
  };

  const showEnding = (number, free, round) => {
    const { status, experiment } = latest.run;
    const brief = status === "finished" && Boolean(host.hasCards?.(experiment));
    const handOver = () => {
      if (host.inHall && !confirm("Start afresh as someone else? These results will close.")) return;
      renewKey();
      courier.drop();
      latest = { ...latest, run: null };
      choose(!host.inHall)();
      if (host.inHall) ask("look");
    };
    const again = round ? joinRound(round) : free && choose(true);
    const maps = !brief && results.maps.map((each) => ownMap(each, results.pictures));
    fill(
      "ended",
      make(
        "section",
        "cl-farewell",
        {},
        host.menu().recorded && words("cl-number", `Your run is number ${number}`),
        !brief && title(results.headline),
        words("cl-lead", results.note),
        words("cl-debrief", results.debrief),
      ),
      maps && make("section", "cl-maps", {}, ...maps),
      status === "finished" && make("section", "cl-fit"),
      make(
        "footer",
        "",
        {},
        host.inHall && !round && words("cl-small", "Keep this page open. The next round will appear here."),
        again && button("Take part again", again, round || !host.inHall ? "cl-go" : "cl-quiet"),
        button("Next person", handOver, host.inHall ? "cl-quiet" : ""),
      ),
    );
    el.dataset.brief = brief;
    showFit(fit);
  };

  const showFit = (given) => {
    fit = given;
    const full = el.dataset.brief !== "true";
    const heading = full ? [make("h3", "", {}, "Which model learns like you?")] : [];
    find(".cl-fit")?.replaceChildren(...heading, ...fitParts(fit, full));
  };

  const listen = (target, type, handler) =>
    target.addEventListener(type, handler, { signal: removal.signal });
  listen(document, "keydown", (event) => {
    const target = hotkeys[event.key] ?? hotkeys[event.key.toLowerCase()];
    const ours = event.target === el || event.target === document.body;
    if (!target || !ours || !el.offsetWidth) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat) target.click();
  });
  listen(window, "online", () => courier.hurry());
  listen(document, "visibilitychange", () => {
    if (document.hidden) return;
    // The time that a phone was locked is not time taken to answer.
    shownAt = performance.now();
    courier.hurry();
  });

  const returning = Boolean(key);
  if (!returning) renewKey();
  if (!host.inHall) show();
  if (returning || host.inHall) ask("look");
  return {
    showMenu: () => el.dataset.step === "menu" && el.dataset.waiting === "false" && showMenu(),
    showFit,
    close() {
      removal.abort();
      courier.drop();
      clearTimeout(looking);
    },
  };
}
