// Draws the layers in Mercator's projection. World coordinates are degrees: x to the east, and y to the south.
const COLOURS = ["#1f77d0", "#e0621a", "#1a9a62", "#a445c2", "#c79a00", "#d63b6e"];
const [POINT, LINE, POLYGON] = [0, 1, 2];
const RADIANS = Math.PI / 180;
const METRES_IN_A_DEGREE = 111319.5;
const LAST_LATITUDE = 89.5;
// But for rounding, as in the engine.
const WHOLE_TURN = 360 - 1e-11;
const DOT_PIXELS = 4;
const REACH_PIXELS = 7;
const MOST_DETAILS = 20;

const byId = (id) => document.getElementById(id);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const toY = (latitude) => -Math.asinh(Math.tan(clamp(latitude, -LAST_LATITUDE, LAST_LATITUDE) * RADIANS)) / RADIANS;
const toLatitude = (y) => Math.atan(Math.sinh(-y * RADIANS)) / RADIANS;
const toLongitude = (x) => x - 360 * Math.round(x / 360);
const metresInAUnit = (y) => METRES_IN_A_DEGREE * Math.cos(toLatitude(y) * RADIANS);

/** Text only ever becomes text nodes. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function projected(numbers) {
  const path = [];
  for (let i = 0; i < numbers.length; i += 2) {
    if (numbers[i] !== null && numbers[i + 1] !== null) path.push({ x: numbers[i], y: toY(numbers[i + 1]) });
  }
  return path;
}

function boxOf(positions, margin = 0) {
  const box = { left: Infinity, right: -Infinity, top: Infinity, bottom: -Infinity };
  for (const { x, y } of positions) {
    box.left = Math.min(box.left, x - margin);
    box.right = Math.max(box.right, x + margin);
    box.top = Math.min(box.top, y - margin);
    box.bottom = Math.max(box.bottom, y + margin);
  }
  return box;
}

function shapeOf([dimension, ...rings], record, layer) {
  const paths = rings.map(projected);
  if (paths[0].length === 0) return [];
  const steps = paths[0].slice(1).map(({ x }, i) => Math.abs(x - paths[0][i].x));
  if (steps.some((step) => step > 180 && step < WHOLE_TURN)) {
    for (const position of paths.flat()) position.x += position.x < 0 ? 360 : 0;
  }
  const radius = Math.max(record.radius, 0) / metresInAUnit(paths[0][0].y);
  return [{ dimension, paths, radius, record, layer, box: boxOf(paths.flat(), radius) }];
}

/** Moves the western half of the world to the east, if the shapes then lie closer together. */
function gatherAcrossTheAntimeridian(all) {
  const shift = ({ box }) => (box.right < 0 ? 360 : 0);
  const width = (offset) => {
    const box = boxOf(all.flatMap((shape) => [shape.box.left, shape.box.right].map((x) => ({ x: x + offset(shape) }))));
    return box.right - box.left;
  };
  if (width(shift) > Math.min(width(() => 0) - 1, 180)) return;
  for (const shape of all.filter(shift)) {
    for (const position of shape.paths.flat()) position.x += 360;
    shape.box = boxOf(shape.paths.flat(), shape.radius);
  }
}

const layers = JSON.parse(byId("layers").textContent);
const shapes = layers
  .flatMap((layer) => layer.records.flatMap((record) => record.shapes.flatMap((each) => shapeOf(each, record, layer))))
  .sort((a, b) => b.dimension - a.dimension);
gatherAcrossTheAntimeridian(shapes);

const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d");
const view = { x: 0, y: 0, scale: 1 };
let chosen = new Set();
let isDrawPending = false;

const toScreen = ({ x, y }) => [
  (x - view.x) * view.scale + innerWidth / 2,
  (y - view.y) * view.scale + innerHeight / 2,
];
const toWorld = (left, top) => ({
  x: view.x + (left - innerWidth / 2) / view.scale,
  y: view.y + (top - innerHeight / 2) / view.scale,
});

/** The shown shapes that come within reach of a rectangle on the screen. */
function shapesIn(left, top, right, bottom) {
  const from = toWorld(left - REACH_PIXELS, top - REACH_PIXELS);
  const to = toWorld(right + REACH_PIXELS, bottom + REACH_PIXELS);
  return shapes.filter(
    ({ box, layer }) =>
      !layer.isHidden && box.right >= from.x && box.left <= to.x && box.bottom >= from.y && box.top <= to.y,
  );
}

/** The dot of a point, or of a shape too small to see. */
function isDot({ dimension, box }) {
  return dimension === POINT || Math.max(box.right - box.left, box.bottom - box.top) * view.scale < 2;
}

function trace(shape) {
  pen.beginPath();
  if (isDot(shape)) {
    const least = shape.dimension === POINT ? DOT_PIXELS : 1;
    pen.arc(...toScreen(shape.paths[0][0]), Math.max(shape.radius * view.scale, least), 0, 2 * Math.PI);
    return;
  }
  for (const path of shape.paths.filter(({ length }) => length > 0)) {
    pen.moveTo(...toScreen(path[0]));
    for (const position of path) pen.lineTo(...toScreen(position));
  }
}

/** The greatest of 1, 2, 5, 10, 20 ... that is at most this. */
function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * ([5, 2].find((factor) => power * factor <= most) ?? 1);
}

function drawGraticule(style) {
  const [from, to] = [toWorld(0, 0), toWorld(innerWidth, innerHeight)];
  const step = roundStep(Math.min(220 / view.scale, 20));
  const label = (degrees, sides) =>
    `${Math.abs(degrees).toFixed(clamp(-Math.floor(Math.log10(step)), 0, 9))}°${sides[+(degrees < 0)]}`;
  pen.font = "11px system-ui, sans-serif";
  const rule = (left, top, width, height, text, textLeft, textTop) => {
    pen.fillStyle = style.getPropertyValue("--rule");
    pen.fillRect(left, top, width, height);
    pen.fillStyle = style.getPropertyValue("--faint");
    pen.fillText(text, textLeft, textTop);
  };
  for (let i = Math.ceil(from.x / step); i * step < to.x; i++) {
    const [left] = toScreen({ x: i * step, y: 0 });
    rule(left, 0, 1, innerHeight, label(toLongitude(i * step), "EW"), left + 4, 11);
  }
  for (let i = Math.ceil(toLatitude(to.y) / step), last = Infinity; i * step < toLatitude(from.y); i++) {
    const [, top] = toScreen({ x: 0, y: toY(i * step) });
    if (last - top < 20) break;
    rule(0, top, innerWidth, 1, label(i * step, "NS"), 4, top - 4);
    last = top;
  }
}

function drawShape(shape, outline, width) {
  trace(shape);
  pen.fillStyle = shape.layer.colour;
  pen.globalAlpha = isDot(shape) && shape.radius * view.scale <= DOT_PIXELS ? 0.7 : 0.18;
  if (shape.dimension !== LINE) pen.fill("evenodd");
  pen.globalAlpha = 1;
  pen.strokeStyle = outline;
  pen.lineWidth = width;
  pen.stroke();
}

function draw() {
  isDrawPending = false;
  canvas.width = innerWidth * devicePixelRatio;
  canvas.height = innerHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineJoin = "round";
  const style = getComputedStyle(document.body);
  drawGraticule(style);
  const visible = shapesIn(0, 0, innerWidth, innerHeight);
  for (const shape of visible) drawShape(shape, shape.layer.colour, shape.dimension === LINE ? 2 : 1);
  for (const shape of visible.filter(({ record }) => chosen.has(record))) drawShape(shape, style.color, 2.5);

  const metresInAPixel = metresInAUnit(view.y) / view.scale;
  const metres = roundStep(120 * metresInAPixel);
  byId("ruler").style.width = `${metres / metresInAPixel}px`;
  byId("ruler").textContent = metres < 1000 ? `${+metres.toPrecision(1)} m` : `${metres / 1000} km`;
}

function redraw() {
  if (!isDrawPending) requestAnimationFrame(draw);
  isDrawPending = true;
}

function pan(right, down) {
  view.x = clamp(view.x - right / view.scale, -720, 720);
  view.y = clamp(view.y - down / view.scale, toY(90), toY(-90));
  redraw();
}

function zoom(factor, left = innerWidth / 2, top = innerHeight / 2) {
  const held = toWorld(left, top);
  view.scale = clamp(view.scale * factor, 0.5, 2e7);
  const [nowLeft, nowTop] = toScreen(held);
  pan(left - nowLeft, top - nowTop);
}

function fit() {
  const corners = ({ box }) => [
    { x: box.left, y: box.top },
    { x: box.right, y: box.bottom },
  ];
  const shown = shapes.filter(({ layer }) => !layer.isHidden);
  const box = shown.length ? boxOf(shown.flatMap(corners)) : { left: -180, right: 180, top: -80, bottom: 80 };
  view.x = (box.left + box.right) / 2;
  view.y = (box.top + box.bottom) / 2;
  view.scale = clamp(
    0.8 * Math.min(innerWidth / (box.right - box.left), innerHeight / (box.bottom - box.top)),
    0.5,
    5e5,
  );
  pan(0, 0);
}

function isHit(shape, left, top) {
  trace(shape);
  pen.lineWidth = shape.dimension === POLYGON && !isDot(shape) ? 2 : REACH_PIXELS;
  const at = [left * devicePixelRatio, top * devicePixelRatio];
  return pen.isPointInStroke(...at) || (shape.dimension !== LINE && pen.isPointInPath(...at, "evenodd"));
}

function detailsOf({ record, layer, dimension }) {
  const row = ([name, text]) =>
    element(
      "tr",
      {},
      element("th", {}, name),
      element("td", { className: text === null ? "null" : "" }, text ?? "NULL"),
    );
  const [longitude, latitude] = record.shapes[0][1];
  const place = dimension === POINT && record.shapes.length === 1 ? `latitude ${latitude}, longitude ${longitude}` : "";
  const heading = element("h2", {}, layer.name);
  heading.style.color = layer.colour;
  return element(
    "section",
    {},
    heading,
    element("small", {}, place, record.radius === null ? "" : `, radius ${record.radius} m`),
    element("table", {}, ...record.attributes.map(row)),
  );
}

/** Shows all records at a place on the screen, the topmost first. */
function choose(left, top) {
  const found = shapesIn(left, top, left, top).filter((shape) => isHit(shape, left, top));
  const hits = [...new Map(found.reverse().map((shape) => [shape.record, shape])).values()];
  chosen = new Set(hits.slice(0, MOST_DETAILS).map(({ record }) => record));
  const rest = hits.length > MOST_DETAILS ? `and ${hits.length - MOST_DETAILS} more` : "";
  byId("details").replaceChildren(...hits.slice(0, MOST_DETAILS).map(detailsOf), rest);
  byId("details").hidden = hits.length === 0;
  redraw();
}

for (const [index, layer] of layers.entries()) {
  layer.colour = COLOURS[index % COLOURS.length];
  const box = element("input", { type: "checkbox", checked: true });
  box.style.accentColor = layer.colour;
  box.addEventListener("change", () => {
    layer.isHidden = !box.checked;
    redraw();
  });
  const { length } = layer.records;
  const count = `${layer.isSample ? "a sample of " : ""}${length.toLocaleString("en")} record${length === 1 ? "" : "s"}`;
  byId("legend").append(element("label", {}, box, " ", element("b", {}, layer.name), " ", element("small", {}, count)));
}
document.title = layers.map(({ name }) => name).join(", ");

let press = null;
canvas.addEventListener("pointerdown", ({ clientX, clientY, pointerId }) => {
  canvas.setPointerCapture(pointerId);
  press = { clientX, clientY, pointerId, travel: 0 };
});
canvas.addEventListener("pointermove", ({ clientX, clientY, pointerId }) => {
  if (press?.pointerId === pointerId) {
    const [right, down] = [clientX - press.clientX, clientY - press.clientY];
    press = { clientX, clientY, pointerId, travel: press.travel + Math.hypot(right, down) };
    pan(right, down);
  }
  const { x, y } = toWorld(clientX, clientY);
  byId("place").textContent = `latitude ${toLatitude(y).toFixed(5)}, longitude ${toLongitude(x).toFixed(5)}`;
});
canvas.addEventListener("pointerup", ({ clientX, clientY }) => {
  if (press?.travel < DOT_PIXELS) choose(clientX, clientY);
});
canvas.addEventListener("lostpointercapture", () => {
  press = null;
});
canvas.addEventListener("dblclick", ({ clientX, clientY }) => zoom(2, clientX, clientY));
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(2 ** -clamp(event.deltaY / 200, -1, 1), event.clientX, event.clientY);
});
const KEYS = {
  ArrowLeft: () => pan(80, 0),
  ArrowRight: () => pan(-80, 0),
  ArrowUp: () => pan(0, 80),
  ArrowDown: () => pan(0, -80),
  "+": () => zoom(2),
  "=": () => zoom(2),
  "-": () => zoom(0.5),
  Enter: () => choose(innerWidth / 2, innerHeight / 2),
};
canvas.addEventListener("keydown", ({ key }) => KEYS[key]?.());
byId("closer").addEventListener("click", () => zoom(2));
byId("farther").addEventListener("click", () => zoom(0.5));
byId("fit").addEventListener("click", fit);
addEventListener("resize", redraw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
fit();
