// Draws the scene in #data. Its lengths are in points, with y upward.
// Text from the data reaches the page only through textContent and fillText, never as markup.
"use strict";

const scene = JSON.parse(document.getElementById("data").textContent);
const { vertices, states, solid } = scene;
const main = document.querySelector("main");
const picture = document.getElementById("picture");
const highlight = document.getElementById("highlight");
const tip = document.getElementById("tip");
const routeText = document.getElementById("route");

const FONT = '"DejaVu Sans", Verdana, sans-serif';
const ROUTE = "#ffc400";
const MARGIN = 16; // In pixels, as are the next three.
const SMALLEST_TEXT = 8;
const LARGEST_TEXT = 18;
const REACH = 6; // How near the pointer must come to a dot.
const DEEPEST_ZOOM = 400;
const HEAVY = 3000; // With more marks, the last image is moved during a gesture, and drawn after it.
const LINES_WHILE_TURNING = 800;
const DASHES_FROM = 4; // Among so many marks, dashes are slow, and are not seen before this zoom.
const SETTLE = 90; // Milliseconds.
const TURN = 0.008; // Radians for each pixel of a drag.
const FAR_SIZE = 0.4;
const FAR_OPACITY = 0.6;

const count = vertices.centres.length;
const isHeavy = count + scene.lines.ends.length > HEAVY;
const captioned = new Set(solid ? [] : scene.captions.map((caption) => caption.vertex));
const images = scene.insets.map((inset) => Object.assign(new Image(), { src: inset.src, onload: draw }));

let zoom = d3.zoomIdentity; // Of the view.
let drawnZoom = zoom; // Of the image on the canvas.
let rotation = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
let shapes = null; // The paths of the present view.
let pointed = null;
let route = [];
let isTurning = false;

// ---- Geometry

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const turned = (position) => rotation.map((row) => dot(row, position));

/** Return the pixels to a point and the origin's pixel, under a zoom. */
function view(transform = zoom) {
  const reach = solid ? 1.12 * solid.scale : 0;
  const [[left, bottom], [right, top]] = solid ? [[-reach, -reach], [reach, reach]] : scene.bounds;
  const fit = Math.min(
    (main.clientWidth - 2 * MARGIN) / (right - left),
    (main.clientHeight - 2 * MARGIN) / (top - bottom),
  );
  const [x, y] = transform.apply([
    (main.clientWidth - fit * (left + right)) / 2,
    (main.clientHeight + fit * (bottom + top)) / 2,
  ]);
  return { unit: fit * transform.k, x, y };
}

function pixelOf(vertex) {
  const { unit, x, y } = view();
  const centre = shapes.centres[vertex];
  return [x + unit * centre[0], y - unit * centre[1]];
}

function vertexAt([across, down]) {
  const { unit, x, y } = view();
  let best = null;
  let least = REACH;
  shapes.centres.forEach((centre, vertex) => {
    const [wide, high] = shapes.halves[vertex];
    const gap = Math.hypot(
      Math.max(Math.abs(x + unit * centre[0] - across) - unit * wide, 0),
      Math.max(Math.abs(y - unit * centre[1] - down) - unit * high, 0),
    );
    const distance = gap + (shapes.behind[vertex] ? REACH / 2 : 0);
    if (distance < least) [best, least] = [vertex, distance];
  });
  return best;
}

// ---- Paths. All marks of one style share a path, since each stroke of the canvas is slow.

class Layer {
  batches = new Map();

  path(fill, stroke, width = 0, dashed = 0) {
    const key = `${fill} ${stroke} ${width} ${dashed}`;
    if (!this.batches.has(key)) this.batches.set(key, { fill, stroke, width, dashed, path: new Path2D() });
    return this.batches.get(key).path;
  }

  polygon(corners, ...style) {
    const path = this.path(...style);
    corners.forEach(([x, y], place) => (place ? path.lineTo(x, y) : path.moveTo(x, y)));
    path.lineTo(...corners[0]);
  }

  line(lines, line, controls, head) {
    const color = lines.colors[line];
    const path = this.path(null, color, lines.widths[line], lines.dashed[line]);
    path.moveTo(...controls[0]);
    path.bezierCurveTo(...controls[1], ...controls[2], ...controls[3]);
    if (head) this.polygon(head, lines.hollow[line] ? scene.paper : color, color, lines.widths[line] / 2);
  }

  vertex(vertex, [x, y], [wide, high]) {
    const box = (path, more) => {
      const corner = (vertices.corners[vertex] * high) / vertices.halves[vertex][1] + more;
      path.roundRect(x - wide - more, y - high - more, 2 * (wide + more), 2 * (high + more), corner);
    };
    const [outline, width] = [vertices.outlines[vertex], vertices.widths[vertex]];
    box(this.path(vertices.fills[vertex], outline, width, vertices.dashed[vertex]), 0);
    if (vertices.rings[vertex]) box(this.path(null, outline, width || 1), vertices.rings[vertex]);
  }

  paint(context, { opacity = 1, thinning = 1 } = {}) {
    context.globalAlpha = opacity;
    for (const { fill, stroke, width, dashed, path } of this.batches.values()) {
      if (fill) {
        context.fillStyle = fill;
        context.fill(path);
      }
      if (stroke && width) {
        context.strokeStyle = stroke;
        context.lineWidth = width * thinning;
        const showsDashes = dashed && (!isHeavy || zoom.k >= DASHES_FROM);
        context.setLineDash(showsDashes ? scene.dashes.map((part) => part * width) : []);
        context.stroke(path);
      }
    }
    context.globalAlpha = 1;
  }
}

function newLayers() {
  const names = ["ground", "farLines", "farVertices", "raised", "route", "lines", "vertices"];
  return Object.fromEntries(names.map((name) => [name, new Layer()]));
}

function flatShapes() {
  const layers = newLayers();
  for (const { polygons, fills, outline, width, raised } of scene.areas) {
    const layer = raised ? layers.raised : layers.ground;
    polygons.forEach((corners, n) => layer.polygon(corners, fills[n % fills.length], outline, width));
  }
  for (const name of ["route", "lines"]) {
    const lines = scene[name];
    lines.controls.forEach((controls, line) => layers[name].line(lines, line, controls, lines.heads[line]));
  }
  const layer = scene.cells ? layers.ground : layers.vertices;
  vertices.centres.forEach((centre, vertex) => layer.vertex(vertex, centre, vertices.halves[vertex]));
  return { layers, centres: vertices.centres, halves: vertices.halves, behind: [] };
}

function solidShapes() {
  const layers = newLayers();
  const inSpace = solid.positions.map(turned);
  const centres = inSpace.map(([x, y, z]) => [x, y].map((c) => (c * solid.scale * solid.camera) / (solid.camera - z)));
  const sidesInSight = new Set();
  const behind = inSpace.map(([, , z]) => solid.faces.length > 0 || z < 0);
  solid.faces.forEach((face, number) => {
    const normal = turned(solid.normals[number]);
    if (normal[2] * solid.camera <= dot(normal, inSpace[face[0]])) return;
    const shade = solid.unlit * (1 - Math.max(0, dot(normal, solid.light)));
    const color = d3.rgb(d3.interpolateRgb(solid.faceColors[number], solid.shadow)(shade));
    layers.raised.polygon(face.map((vertex) => centres[vertex]), `${color.copy({ opacity: solid.faceOpacity })}`);
    face.forEach((vertex, place) => {
      behind[vertex] = false;
      sidesInSight.add(vertex * count + face.at(place - 1)).add(face.at(place - 1) * count + vertex);
    });
  });
  const shrinks = (vertex) => behind[vertex] && solid.faces.length > 0;
  const halves = vertices.halves.map((half, v) => (shrinks(v) ? half.map((h) => h * FAR_SIZE) : half));
  const stride = isHeavy && isTurning ? Math.ceil(scene.lines.ends.length / LINES_WHILE_TURNING) : 1;
  scene.lines.ends.forEach(([source, target], line) => {
    if (line % stride) return;
    const isHidden = solid.faces.length && source !== target
      ? !sidesInSight.has(source * count + target)
      : behind[source] && behind[target];
    const { controls, head } = arrowBetween(centres[source], centres[target], halves[target][1], line);
    layers[isHidden ? "farLines" : "lines"].line(scene.lines, line, controls, isHidden ? null : head);
  });
  scene.route.ends.forEach(([source, target], line) => {
    const [from, to] = [centres[source], centres[target]];
    layers.route.line(scene.route, line, [from, from, to, to]);
  });
  centres.forEach(([x, y], vertex) => {
    const layer = behind[vertex] ? layers.farVertices : layers.vertices;
    const half = halves[vertex][1];
    if (stride === 1) layer.vertex(vertex, [x, y], halves[vertex]);
    else layer.path(vertices.fills[vertex]).rect(x - half, y - half, 2 * half, 2 * half);
  });
  return { layers, centres, halves, behind };
}

/** Return a line of a solid, from one centre up to the rim of the vertex at another. */
function arrowBetween(from, to, radius, line) {
  const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
  const [x, y] = length ? [(to[0] - from[0]) / length, (to[1] - from[1]) / length] : [1, 0];
  const at = (along, aside) => [from[0] + x * along - y * aside, from[1] + y * along + x * aside];
  if (!length) return { controls: [from, at(2 * radius, 3 * radius), at(-2 * radius, 3 * radius), from] };
  const bend = solid.bends[line] * length;
  const point = length - radius;
  const size = scene.lines.heads[line] ? Math.max(0, Math.min(solid.headLengths[line], point - radius)) : 0;
  const neck = point - 0.8 * size;
  return {
    controls: [from, at(neck / 3, bend), at((2 * neck) / 3, bend), at(neck, bend / 2)],
    head: size && solid.headShape.map(([back, aside]) => at(point - back * size, bend / 2 + aside * size)),
  };
}

// ---- Drawing

/** Return a cleared canvas's context, in the scene's coordinates. */
function begin(canvas) {
  const ratio = window.devicePixelRatio;
  const { unit, x, y } = view();
  canvas.width = main.clientWidth * ratio;
  canvas.height = main.clientHeight * ratio;
  const context = canvas.getContext("2d");
  context.setTransform(unit * ratio, 0, 0, -unit * ratio, x * ratio, y * ratio);
  return context;
}

function draw() {
  shapes ??= solid ? solidShapes() : flatShapes();
  const context = begin(picture);
  const thinning = 1 / Math.sqrt(Math.max(zoom.k, 1));
  for (const [name, layer] of Object.entries(shapes.layers)) {
    context.lineCap = name === "route" ? "round" : "butt";
    const opacity = name.startsWith("far") ? FAR_OPACITY : 1;
    layer.paint(context, { opacity, thinning: name === "farLines" ? thinning / 2 : thinning });
  }
  context.setTransform(window.devicePixelRatio, 0, 0, window.devicePixelRatio, 0, 0);
  drawText(context);
  drawnZoom = zoom;
  picture.style.transform = "";
  drawHighlight();
}

function drawText(context) {
  const { unit, x, y } = view();
  const pixel = (position) => [x + unit * position[0], y - unit * position[1]];
  Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  context.setLineDash([]);
  scene.insets.forEach(({ centre, half }, vertex) => {
    if (shapes.behind[vertex] || !images[vertex].complete) return;
    const [across, down] = pixel(solid ? shapes.centres[vertex] : centre);
    context.drawImage(images[vertex], across - unit * half, down - unit * half, 2 * unit * half, 2 * unit * half);
  });
  for (const { text, centre, size, color, halo, bars } of solid ? [] : scene.captions) {
    write(context, text, pixel(centre), size * unit, color, halo);
    for (const [start, end] of bars) context.fillRect(...pixel(start), unit * (end[0] - start[0]), (size * unit) / 15);
  }
  // A vertex that had no room for text gains it as the reader zooms in.
  for (let vertex = 0; vertex < count && !images.length; vertex++) {
    const room = 1.6 * unit * shapes.halves[vertex][1];
    if (room < 1.5 * SMALLEST_TEXT || captioned.has(vertex) || shapes.behind[vertex] || scene.cells) continue;
    const [across, down] = pixel(shapes.centres[vertex]);
    if (across < -room || down < -room || across > main.clientWidth + room || down > main.clientHeight + room) continue;
    writeInside(context, vertex, [across, down], 1.6 * unit * shapes.halves[vertex][0], room);
  }
}

function writeInside(context, vertex, centre, width, height) {
  const label = states.labelled ? (states.given ?? states.labels)[vertex] : "";
  const value = states.values[vertex];
  context.font = `1px ${FONT}`;
  for (const text of [[label, value].filter(Boolean).join("\n"), value]) {
    const rows = text.split("\n");
    const widest = Math.max(...rows.map((row) => context.measureText(row).width));
    const size = Math.min(LARGEST_TEXT, width / widest, height / rows.length / scene.lineHeight);
    if (text && size >= SMALLEST_TEXT) {
      const isDark = d3.lab(vertices.fills[vertex]).l < 50;
      return write(context, text, centre, size, isDark ? scene.paper : scene.ink, false);
    }
  }
}

function write(context, text, [across, down], size, color, halo) {
  Object.assign(context, { font: `${size}px ${FONT}`, fillStyle: color, strokeStyle: scene.paper, lineWidth: size / 4 });
  text.split("\n").forEach((row, place, rows) => {
    const level = down + (place - (rows.length - 1) / 2) * size * scene.lineHeight;
    if (halo) context.strokeText(row, across, level);
    context.fillText(row, across, level);
  });
}

function drawHighlight() {
  const context = begin(highlight);
  const { unit } = view();
  const radius = (vertex) => Math.max(shapes.halves[vertex][1], 3 / unit);
  Object.assign(context, { strokeStyle: ROUTE, lineCap: "round", lineJoin: "round", globalAlpha: 0.6 });
  if (route.length) {
    context.lineWidth = Math.max(5 / unit, 0.6 * Math.min(...route.map(radius)));
    route.forEach((vertex) => context.lineTo(...shapes.centres[vertex]));
    context.stroke();
  }
  Object.assign(context, { globalAlpha: 1, lineWidth: 3 / unit });
  for (const vertex of [route[0], route.at(-1), pointed].filter((each) => each != null)) {
    context.beginPath();
    const [x, y] = shapes.centres[vertex];
    const [wide, high] = shapes.halves[vertex].map((half) => half + 4 / unit);
    context.roundRect(x - wide, y - high, 2 * wide, 2 * high, vertices.corners[vertex] + 4 / unit);
    context.stroke();
  }
}

// ---- What is told of a state

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function point(vertex) {
  pointed = vertex;
  tip.hidden = vertex === null;
  main.style.cursor = vertex === null ? "" : "pointer";
  drawHighlight();
  if (vertex === null) return;
  tip.replaceChildren(element("div", states.labels[vertex], "label"));
  if (states.values[vertex]) tip.append(element("div", `value ${states.values[vertex]}`));
  const table = tip.appendChild(element("table"));
  for (const [action, value, isBest] of states.actions?.[vertex] ?? []) {
    table.appendChild(element("tr", "", isBest ? "best" : "")).append(element("td", action), element("td", value));
  }
  const [across, down] = pixelOf(vertex);
  const fitsRight = across + MARGIN + tip.offsetWidth < main.clientWidth;
  tip.style.left = `${Math.max(0, fitsRight ? across + MARGIN : across - MARGIN - tip.offsetWidth)}px`;
  tip.style.top = `${Math.max(0, Math.min(down + MARGIN, main.clientHeight - tip.offsetHeight))}px`;
}

/** Return the policy's steps to a finish, depth first, so that an outcome which only goes round is passed over. */
function stepsToFinish(start) {
  const steps = [[start, ""]];
  const seen = new Set([start]);
  while (steps.length && !states.terminal[steps.at(-1)[0]]) {
    const step = states.after[steps.at(-1)[0]].find(([target]) => !seen.has(target));
    if (step) {
      seen.add(step[0]);
      steps.push(step);
    } else {
      steps.pop();
    }
  }
  return steps;
}

function stepsFromStart(end) {
  const steps = [];
  let here = end;
  for (; states.before[here]; here = states.before[here][0]) steps.push([here, states.before[here][1]]);
  return [[here, ""], ...steps.reverse()];
}

function select(vertex) {
  const steps = vertex === null ? [] : (states.after ? stepsToFinish : stepsFromStart)(vertex);
  route = steps.map(([each]) => each);
  routeText.className = vertex === null ? "hint" : "";
  if (vertex === null) {
    const drag = solid ? "Drag to turn, shift-drag to move" : "Drag to move";
    const click = states.after ? "its best route" : "a shortest way there";
    routeText.textContent = `${drag}, scroll to zoom. Point at a state, or click it for ${click}.`;
  } else if (!steps.length) {
    routeText.textContent = `The policy never finishes from ${states.labels[vertex]}.`;
  } else {
    const actions = steps.map(([, action]) => action).filter(Boolean);
    const moves = actions.length || steps.length - 1;
    const ends = `${states.labels[route[0]]} to ${states.labels[route.at(-1)]}`;
    const listed = actions.length ? `: ${actions.join(", ")}` : "";
    routeText.textContent = `${ends} in ${moves} ${moves === 1 ? "move" : "moves"}${listed}`;
  }
  drawHighlight();
}

// ---- The legend

function sampleOf({ color, width, dashed, head, outlines, fill }) {
  const canvas = Object.assign(element("canvas"), { width: 60, height: 40 });
  const context = canvas.getContext("2d");
  const layer = new Layer();
  context.setTransform(2, 0, 0, 2, 0, 20);
  if (width) {
    const lines = { colors: [color], widths: [width], dashed: [dashed], hollow: [head === 2] };
    const end = head ? 21 : 29;
    layer.line(lines, 0, [[0, 0], [0, 0], [end, 0], [end, 0]], head && [[28, 0], [19, 4], [21, 0], [19, -4]]);
  }
  for (const [half, corner, edge] of outlines) {
    layer.path(fill, color, edge, dashed).roundRect(20 - 14 * half, -14 * half, 28 * half, 28 * half, 14 * corner);
  }
  layer.paint(context);
  return canvas;
}

function fillLegend() {
  const { keys, remark, ramp, limits } = scene.legend;
  const entry = (...parts) => document.getElementById("legend").appendChild(element("span")).append(...parts);
  keys.forEach((key) => entry(sampleOf(key), key.caption));
  if (ramp) {
    const bar = element("span", "", "ramp");
    bar.style.background = `linear-gradient(to right, ${ramp.join(", ")})`;
    entry(`value ${limits[0]}`, bar, limits[1]);
  }
  if (remark) entry(element("span", remark, "remark"));
}

// ---- Gestures

let frame = null;
let settling = null;

function drawSoon() {
  frame ??= requestAnimationFrame(() => {
    frame = null;
    draw();
  });
}

function zoomed(event) {
  zoom = event.transform;
  point(null);
  if (!isHeavy) return drawSoon();
  const growth = zoom.k / drawnZoom.k;
  const [x, y] = [zoom.x - growth * drawnZoom.x, zoom.y - growth * drawnZoom.y];
  picture.style.transform = `translate(${x}px, ${y}px) scale(${growth})`;
  clearTimeout(settling);
  settling = setTimeout(draw, SETTLE);
}

function turn(across, down) {
  const [cosAcross, sinAcross] = [Math.cos(across), Math.sin(across)];
  const [cosDown, sinDown] = [Math.cos(down), Math.sin(down)];
  const step = [
    [cosAcross, 0, sinAcross],
    [sinDown * sinAcross, cosDown, -sinDown * cosAcross],
    [-cosDown * sinAcross, sinDown, cosDown * cosAcross],
  ];
  rotation = step.map((row) => [0, 1, 2].map((column) => dot(row, rotation.map((old) => old[column]))));
  frame ??= requestAnimationFrame(() => {
    frame = shapes = null;
    draw();
  });
}

const movesTheView = (event) => !solid || event.type === "wheel" || event.shiftKey || event.touches?.length > 1;
const zooming = d3.zoom().scaleExtent([1 / 2, DEEPEST_ZOOM]).on("zoom", zoomed);
zooming.filter((event) => !event.button && movesTheView(event));
const turning = d3.drag().filter((event) => !event.button && !movesTheView(event));
turning.on("drag end", (event) => {
  isTurning = event.type === "drag";
  tip.hidden = true;
  turn(event.dx * TURN, event.dy * TURN);
});
d3.select(main).call(zooming).call(turning);

main.addEventListener("mousemove", (event) => {
  const vertex = event.buttons ? null : vertexAt(d3.pointer(event, main));
  if (vertex !== pointed) point(vertex);
});
main.addEventListener("mouseleave", () => point(null));
main.addEventListener("click", (event) => select(vertexAt(d3.pointer(event, main))));
document.getElementById("reset").addEventListener("click", (event) => {
  event.stopPropagation();
  rotation = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
  d3.select(main).call(zooming.transform, d3.zoomIdentity);
  shapes = null;
  draw();
});

fillLegend();
draw();
select(null);
new ResizeObserver(draw).observe(main);
