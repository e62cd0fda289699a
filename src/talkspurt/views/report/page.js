
"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const audio = byId("audio");
const ERRORS = { missed: "#e0343c", "false alarm": "#00b0c8", confused: "#8a4fe0" };
const GREY = "#8793a2";
const AXIS = 24; // pixels
const CLOSEST = Math.min(0.5, data.duration); // seconds in view
const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 36000];
const view = { start: 0, length: data.duration };

// Text, which always goes in as text

function add(parent, tag, text = "", className = "", style = {}) {
  const node = parent.appendChild(document.createElement(tag));
  node.textContent = text;
  if (className) node.className = className;
  Object.assign(node.style, style);
  return node;
}

function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals)), minutes = Math.floor(rounded / 60);
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return minutes < 60 ? `${minutes}:${rest}` : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

const percent = (share, decimals = 0) => `${(100 * share).toFixed(decimals)}%`;
const total = (key) => data.speakers.reduce((sum, speaker) => sum + speaker[key], 0);

function withDot(parent, tag, text, colour) {
  const node = add(parent, tag);
  add(node, "span", "", "dot", { background: colour });
  node.append(text);
  return node;
}

function showFigures() {
  const figures = [["Length", clock(data.duration)], ["Speech", percent(data.speech / data.duration)]];
  if (data.speakers.length > 1) figures.push(["Speakers", data.speakers.length], ["Turns", total("turns")]);
  if (data.reference) figures.push(["Error rate", percent(data.reference.rate, 1)]);
  for (const [name, value] of figures) {
    const pair = add(byId("figures"), "div");
    add(pair, "dt", name);
    add(pair, "dd", value);
  }
  if (data.speakers[0]?.probability) withDot(byId("legend"), "span", "pale: probability", `${GREY}55`);
  for (const [kind, seconds] of Object.entries(data.reference?.seconds ?? {})) {
    withDot(byId("legend"), "span", `${kind} ${seconds.toFixed(1)} s`, ERRORS[kind]);
  }
}

function showStatistics() {
  for (const speaker of data.speakers) {
    const row = add(byId("speakers"), "tr"), share = speaker.talk_time / (total("talk_time") || 1);
    withDot(row, "td", speaker.name, speaker.colour).title = speaker.name;
    add(row, "td", clock(speaker.talk_time, 1));
    const cell = add(row, "td", "", "wide");
    add(cell, "span", "", "share", { width: percent(0.75 * share, 1), background: speaker.colour });
    cell.append(percent(share));
    const gap = speaker.median_gap === null ? "–" : `${speaker.median_gap.toFixed(2)} s`;
    for (const text of [speaker.turns, speaker.overlaps, clock(speaker.overlap_time, 1), gap]) add(row, "td", text);
    const counts = new Array(20).fill(0), bars = add(add(row, "td"), "div", "", "gaps");
    for (const each of speaker.gaps) counts[Math.min(Math.max(Math.floor((each + 2) * 5), 0), 19)]++;
    const most = Math.max(...counts, 1);
    for (const count of counts) add(bars, "i", "", "", { height: percent(count / most), background: speaker.colour });
  }
  const keys = ["name", "talk_time", "turns", "overlaps", "overlap_time", "median_gap", "gaps"];
  byId("download").href = URL.createObjectURL(new Blob([JSON.stringify(data.speakers, keys, 2)], { type: "application/json" }));
}

// Drawing. The cost of a picture depends on its width, not on the recording's length.

function decoded(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/** A function from a stretch of time to the curve's largest value in it, from 0 to 1. */
function peaksOf(curve) {
  const levels = [decoded(curve.bytes)];
  for (let finer = levels[0]; finer.length > 1; finer = levels.at(-1)) {
    levels.push(new Uint8Array((finer.length + 1) >> 1).map((_, k) => Math.max(finer[2 * k], finer[2 * k + 1] ?? 0)));
  }
  return (start, length) => {
    const level = Math.min(Math.max(Math.floor(Math.log2(length / curve.step)), 0), levels.length - 1);
    const step = curve.step * 2 ** level, first = Math.floor(start / step);
    let most = levels[level][first] ?? 0;
    for (let k = first + 1; k < Math.floor((start + length) / step); k++) most = Math.max(most, levels[level][k] ?? 0);
    return most / 255;
  };
}

/** The index of the start of the first span that ends after `time`; spans are [start, end, start, end, ...]. */
function firstAfter(spans, time) {
  let low = 0, high = spans.length / 2;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[2 * middle + 1] > time) high = middle; else low = middle + 1;
  }
  return 2 * low;
}

/** Each column is as strong as the share of it that the spans cover. */
function drawSpans({ context, width, start, length }, spans, colour, top, height, faintest = 0) {
  const cover = new Float32Array(width + 1), scale = width / length;
  for (let k = firstAfter(spans, start); k < spans.length && spans[k] < start + length; k += 2) {
    const from = Math.max((spans[k] - start) * scale, 0), to = Math.min((spans[k + 1] - start) * scale, width);
    for (let x = Math.floor(from); x < to; x++) cover[x] += Math.min(x + 1, to) - Math.max(x, from);
  }
  context.fillStyle = colour;
  for (let x = 0, next = 1; x < width; x = next++) {
    while (cover[x] === 1 && cover[next] === 1) next++;
    context.globalAlpha = cover[x] && Math.max(Math.min(cover[x], 1), faintest);
    context.fillRect(x, top, next - x, height);
  }
  context.globalAlpha = 1;
}

function drawCurve({ context, width, start, length }, peaks, colour, base, above, below) {
  const heights = Array.from({ length: width }, (_, x) => peaks(start + (x * length) / width, length / width));
  context.beginPath();
  heights.forEach((height, x) => context.lineTo(x, base - height * above - (below ? 0.5 : 0)));
  for (let x = width - 1; x >= 0; x--) context.lineTo(x, base + heights[x] * below + (below ? 0.5 : 0));
  context.fillStyle = colour;
  context.fill();
}

function buildLanes() {
  const lanes = [], roomy = data.tracks.length + data.speakers.length <= 12;
  for (const track of data.tracks) {
    const peaks = peaksOf(track.peaks), half = data.tracks.length === 1 ? 44 : roomy ? 22 : 11;
    const name = data.tracks.length === 1 ? "audio" : `${track.name} mic`;
    lanes.push({ name, height: 2 * half, draw: (pen, top) => drawCurve(pen, peaks, track.colour ? `${track.colour}b0` : GREY, top + half, half - 1, half - 1) });
  }
  data.speakers.forEach((speaker, index) => {
    const peaks = speaker.probability && peaksOf(speaker.probability), height = roomy ? 36 : 22;
    lanes.push({
      name: speaker.name, kind: "speaker", height, apart: !index, spans: speaker.spans,
      draw(pen, top) {
        if (peaks) drawCurve(pen, peaks, `${speaker.colour}38`, top + height, height, 0);
        drawSpans(pen, speaker.spans, speaker.colour, top + height / 4, height / 2);
      },
    });
  });
  if (data.reference) {
    data.reference.speakers.forEach(({ name, spans }, index) => {
      lanes.push({ name: `true ${name}`, height: 16, apart: !index, spans, draw: (pen, top) => drawSpans(pen, spans, GREY, top + 3, 10) });
    });
    const kinds = Object.entries(data.reference.errors);
    lanes.push({ name: "errors", height: 20, draw: (pen, top) => kinds.forEach(([kind, spans]) => drawSpans(pen, spans, ERRORS[kind], top, 20, 0.25)) });
  }
  let top = AXIS;
  for (const lane of lanes) {
    lane.top = top + (lane.apart ? 10 : 0);
    top = lane.top + lane.height + 4;
    add(byId("names"), "div", lane.name, lane.kind, { top: `${lane.top}px`, lineHeight: `${lane.height}px` }).title = lane.name;
  }
  byId("lanes").style.height = `${top}px`;
  byId("overview").style.height = `${Math.min(Math.max(8 * data.speakers.length, 20), 48)}px`;
  return lanes;
}

const lanes = buildLanes();
const theme = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

function cleared(canvas, start, length) {
  const width = canvas.clientWidth, height = canvas.clientHeight, context = canvas.getContext("2d");
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  return { context, width, height, start, length };
}

function drawPlayhead({ context, width, height, start, length }, top) {
  if (!audio.currentTime) return;
  context.fillStyle = theme("--ink");
  context.fillRect(((audio.currentTime - start) / length) * width - 0.75, top, 1.5, height);
}

function drawLanes() {
  const pen = cleared(byId("lanes"), view.start, view.length), { context, width, height } = pen;
  const [lane, line, soft] = ["--lane", "--line", "--soft"].map(theme);
  context.fillStyle = lane;
  for (const { top, height } of lanes) context.fillRect(0, top, width, height);
  const tick = TICKS.find((step) => (step / view.length) * width >= 80) ?? view.length;
  context.font = "11px system-ui, sans-serif";
  for (let k = Math.ceil(view.start / tick); k * tick < view.start + view.length; k++) {
    const x = Math.round(((k * tick - view.start) / view.length) * width);
    context.fillStyle = line;
    context.fillRect(x, 6, 1, height - 10);
    context.fillStyle = soft;
    if (x < width - 45) context.fillText(clock(k * tick, tick < 1 ? 1 : 0), x + 5, 16);
  }
  for (const each of lanes) each.draw(pen, each.top);
  drawPlayhead(pen, AXIS - 4);
}

function drawOverview() {
  const pen = cleared(byId("overview"), 0, data.duration), { context, width, height } = pen;
  const row = (height - 6) / data.speakers.length;
  data.speakers.forEach(({ spans, colour }, index) => drawSpans(pen, spans, colour, 3 + index * row, row));
  const left = (view.start / data.duration) * width, wide = Math.max((view.length / data.duration) * width, 3);
  context.fillStyle = theme("--card");
  context.globalAlpha = 0.55;
  context.fillRect(0, 0, left, height);
  context.fillRect(left + wide, 0, width, height);
  context.globalAlpha = 1;
  context.strokeStyle = theme("--soft");
  context.strokeRect(left + 0.5, 0.5, wide - 1, height - 1);
  drawPlayhead(pen, 0);
}

let drawing = false, following = true;
function redraw() {
  if (drawing) return;
  drawing = true;
  requestAnimationFrame(() => {
    const outside = audio.currentTime > view.start + view.length;
    if (!audio.paused && following && outside) show(audio.currentTime, view.length);
    drawLanes();
    drawOverview();
    byId("time").value = clock(audio.currentTime, 1);
    byId("play").textContent = audio.paused ? "Play" : "Pause";
    drawing = false;
    if (!audio.paused) redraw();
  });
}

// Moving and playing

const limited = (length) => Math.min(Math.max(length, CLOSEST), data.duration);

function show(start, length) {
  view.length = limited(length);
  view.start = Math.min(Math.max(start, 0), data.duration - view.length);
  redraw();
}

function move(start, length = view.length) {
  following = false;
  show(start, length);
}

function zoom(factor, share = 0.5) {
  const length = limited(view.length * factor);
  show(view.start + share * (view.length - length), length);
}

function play(time = audio.currentTime) {
  if (!audio.src) return;
  following = true;
  audio.currentTime = time;
  audio.play().catch(() => {}); // a pause before it has begun is no fault
}

const toggle = () => (audio.paused ? play(audio.ended ? 0 : audio.currentTime) : audio.pause());
const shareOf = (event) => event.offsetX / event.target.clientWidth;

/** A click on a segment plays it from its start, and one elsewhere from there. */
function playAt(event) {
  const time = view.start + shareOf(event) * view.length;
  const spans = lanes.find(({ top, height }) => top <= event.offsetY && event.offsetY < top + height)?.spans ?? [];
  const start = spans[firstAfter(spans, time)];
  play(start <= time ? start : time);
}

let lastError = -1;
function nextError() {
  const errors = Object.values(data.reference.errors).flatMap((spans) =>
    spans.flatMap((time, k) => (k % 2 || spans[k + 1] - time < 0.2 ? [] : [time]))).sort((a, b) => a - b);
  if (!errors.length) return;
  lastError = errors.find((time) => time > lastError) ?? errors[0];
  const length = Math.min(view.length, 12);
  show(lastError - length / 2, length);
  play(Math.max(lastError - 1, 0));
}

function listen() {
  const canvas = byId("lanes"), overview = byId("overview");
  let press = null;
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    press = { x: event.clientX, start: view.start, dragged: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (press && (press.dragged ||= Math.abs(event.clientX - press.x) > 4)) {
      move(press.start - ((event.clientX - press.x) / canvas.clientWidth) * view.length);
    }
  };
  canvas.onpointerup = (event) => {
    if (press && !press.dragged) playAt(event);
    press = null;
  };
  canvas.onpointercancel = () => (press = null);
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const unit = event.deltaMode ? 30 : 1;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) move(view.start + ((unit * event.deltaX) / canvas.clientWidth) * view.length);
    else zoom(Math.exp((unit * event.deltaY) / 400), shareOf(event));
  }, { passive: false });
  overview.onpointerdown = overview.onpointermove = (event) => {
    if (event.buttons === 1) move(shareOf(event) * data.duration - view.length / 2);
  };
  const keys = {
    " ": toggle, "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2), 0: () => show(0, data.duration),
    ArrowLeft: () => move(view.start - view.length / 4), ArrowRight: () => move(view.start + view.length / 4),
  };
  document.onkeydown = (event) => {
    const onButton = event.key === " " && event.target.matches("button");
    if (!(event.key in keys) || onButton || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
  const buttons = { play: toggle, "zoom-in": keys["+"], "zoom-out": keys["-"], "zoom-all": keys[0], "next-error": nextError };
  for (const [id, action] of Object.entries(buttons)) byId(id).onclick = action;
  byId("next-error").hidden = !data.reference;
  audio.onplay = audio.onpause = audio.onseeked = window.onresize = redraw;
  matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
}

function loadSound() {
  const parts = Array.from(document.querySelectorAll(".sound"), (node) => (node.remove(), decoded(node.textContent)));
  if (parts.length) audio.src = URL.createObjectURL(new Blob(parts, { type: "audio/mpeg" }));
  else byId("hint").textContent = "No sound is included · scroll to zoom · drag to move";
  byId("play").disabled = !parts.length;
}

showFigures();
showStatistics();
loadSound();
listen();
redraw();
