// A PNG of part of the page: its figures, drawings and words, each where it stands on screen.

const isWithdrawn = (part) => part.closest(".cl-withdrawn, .cl-other-data.cl-stale");

async function svgImage(svg) {
  const copy = svg.cloneNode(true);
  copy.style.color = getComputedStyle(svg).color;
  const image = new Image();
  const source = new XMLSerializer().serializeToString(copy);
  image.src = `data:image/svg+xml,${encodeURIComponent(source)}`;
  await image.decode();
  return image;
}

// Bokeh paints an export afresh, but takes its resolution only from this global.
function plotImage(plot, scale) {
  const screens = Object.getOwnPropertyDescriptor(window, "devicePixelRatio");
  window.devicePixelRatio = scale;
  try {
    return plot.export("png", true).canvas;
  } finally {
    Object.defineProperty(window, "devicePixelRatio", screens);
  }
}

function drawWords(context, root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  context.textBaseline = "middle";
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.parentElement.closest("svg, style, button:not([value])") || isWithdrawn(node.parentElement)) continue;
    const style = getComputedStyle(node.parentElement);
    context.font = `${style.fontStyle} ${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
    context.fillStyle = style.color;
    for (const word of node.data.matchAll(/\S+/g)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const box = range.getBoundingClientRect();
      if (box.width) context.fillText(word[0], box.left, box.top + box.height / 2);
    }
  }
}

async function snapshot(root, caution) {
  const scale = 2;
  const area = root.getBoundingClientRect();
  const canvas = document.createElement("canvas");
  const height = area.height + (caution ? 28 : 0);
  Object.assign(canvas, { width: area.width * scale, height: height * scale });
  const context = canvas.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.scale(scale, scale);
  context.translate(-area.left, -area.top);
  for (const part of root.querySelectorAll(".cl-canvas, svg, img")) {
    const { left, top, width, height } = part.getBoundingClientRect();
    if (!width || !height || isWithdrawn(part)) continue;
    let image = part;
    if (part.plotView) {
      // Bokeh rounds a figure's size down, and stretching it back would blur it.
      const painted = plotImage(part.plotView, scale);
      const [x, y] = [left - area.left, top - area.top].map((at) => Math.round(at * scale) / scale);
      context.drawImage(painted, area.left + x, area.top + y, painted.width / scale, painted.height / scale);
      continue;
    }
    if (part.tagName === "svg") image = await svgImage(part);
    else if (part.tagName !== "IMG") continue;
    context.drawImage(image, left, top, width, height);
  }
  drawWords(context, root);
  context.fillStyle = "white";
  context.fillRect(area.left, area.bottom, area.width, height - area.height);
  Object.assign(context, { font: "600 15px sans-serif", fillStyle: "#b3321b" });
  context.fillText(caution, area.left + 12, area.bottom + 14, area.width - 24);
  return new Promise((resolve) => canvas.toBlob(resolve));
}
