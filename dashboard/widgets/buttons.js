// The browser's half of buttons.py.

function render({ model, el }) {
  const places = () => [...el.querySelectorAll("button[value]")].map((each) => [each, each.getBoundingClientRect()]);
  const draw = () => {
    const before = new Map(places().map(([button, place]) => [button.value, place]));
    const focused = el.querySelector(":focus")?.value;
    el.innerHTML = model.get("value");
    for (const image of el.querySelectorAll("img")) image.src = model.get("images")[image.alt];
    // Each button glides from where it was.
    const still = matchMedia("(prefers-reduced-motion)").matches;
    for (const [button, now] of places()) {
      const { x, y } = before.get(button.value) ?? now;
      const translate = [`${x - now.x}px ${y - now.y}px`, "0 0"];
      if (!still && (x !== now.x || y !== now.y)) button.animate({ translate }, { duration: 450, easing: "ease" });
      button.setAttribute("aria-pressed", model.get("pressed").includes(button.value));
      button.onclick = () => model.send({ value: button.value });
      if (button.value === focused) button.focus({ preventScroll: true });
    }
  };
  draw();
  model.on("change", draw);
}

export default { render };
