// The lanes and the overview. The style sheet lays out each lane's name and strip, and one canvas lies over the strips.

const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 36000]; // seconds
const TICK_ROOM = 70; // pixels for each label
const ROOMY = data.tracks.length + data.speakers.length <= 12;

// A lane has a `name`, a `kind` for its style, a `height`, `draw(pen, top)`, and perhaps `spans` to point at.

function trackLane(track) {
  const alone = data.tracks.length === 1, peaks = peaksOf(track.peaks), half = alone ? 44 : ROOMY ? 22 : 11;
  const colour = track.colour ? `${track.colour}cc` : GREY;
  const draw = (pen, top) => drawCurve(pen, peaks, colour, top + half, half - 1, half - 1);
  return { name: alone ? "audio" : `${track.name} mic`, kind: "track", height: 2 * half, draw };
}

function speakerLane({ name, colour, spans, probability }) {
  const peaks = probability && peaksOf(probability), height = ROOMY ? 36 : 22;
  function draw(pen, top) {
    if (peaks) drawCurve(pen, peaks, `${colour}38`, top + height, height, 0);
    drawSpans(pen, spans, colour, top + height / 4, height / 2);
  }
  return { name, kind: "speaker", height, spans, draw };
}

/** A true speaker has the colour of the one that they were matched to. */
function truthLane({ name, match, spans }) {
  const matched = !data.reference.by_speaker ? "" : match === null ? ", unmatched" : ` → ${match}`;
  const draw = (pen, top) => drawSpans(pen, spans, speakerColours.get(match) ?? GREY, top + 4, 10);
  return { name: `true ${name}${matched}`, kind: "truth", height: 18, spans, draw };
}

function errorLane({ kind, spans }) {
  const draw = (pen, top) => drawSpans(pen, spans, ERROR_COLOURS[kind], top + 2, 14, 0.5);
  return { name: kind, kind: "error", height: 18, spans, draw };
}

const lanes = [
  ...data.tracks.map(trackLane),
  ...data.speakers.map(speakerLane),
  ...(data.reference?.speakers ?? []).map(truthLane),
  ...(data.reference?.errors ?? []).map(errorLane),
];

function buildLanes() {
  lanes.forEach((lane, index) => {
    const apart = index && lane.kind !== lanes[index - 1].kind ? " apart" : "";
    add(byId("names"), "div", lane.name, `name ${lane.kind}${apart}`);
    lane.strip = add(byId("names"), "div", "", `strip${apart}`, { height: `${lane.height}px` });
  });
  byId("overview").style.height = `${clamped(8 * data.speakers.length, 24, 48)}px`;
}

function drawLanes() {
  for (const lane of lanes) lane.top = lane.strip.offsetTop;
  const pen = cleared(byId("lanes"), view.start, view.length);
  drawTicks(pen);
  for (const lane of lanes) lane.draw(pen, lane.top);
}

function drawTicks({ context, width }) {
  const tick = TICKS.find((step) => (step / view.length) * width >= TICK_ROOM) ?? view.length;
  const [line, soft] = ["--line", "--soft"].map(theme);
  context.font = "11px system-ui, sans-serif";
  for (let k = Math.ceil(view.start / tick); k * tick < view.start + view.length; k++) {
    const x = Math.round(shareOfView(k * tick) * width), label = clock(k * tick, tick < 1 ? 1 : 0);
    context.fillStyle = line;
    context.fillRect(x, 4, 1, 16);
    for (const { top, height } of lanes) context.fillRect(x, top, 1, height);
    context.fillStyle = soft;
    if (x + 5 + context.measureText(label).width < width) context.fillText(label, x + 5, 15);
  }
}

/** Everyone's speech, and a mark for each line that the search has found. */
function drawOverview() {
  const pen = cleared(byId("overview"), 0, data.duration), { context, width, height } = pen;
  const row = (height - 6) / data.speakers.length;
  data.speakers.forEach(({ spans, colour }, index) => drawSpans(pen, spans, colour, 3 + index * row, row));
  context.fillStyle = theme("--ink");
  for (const x of new Set(search.found.map(({ start }) => Math.floor((start / data.duration) * width)))) {
    context.fillRect(x, 0, 2, 7);
  }
}

/** The playhead and the view's frame are elements, so that playing draws nothing again. */
function placeMarks() {
  const time = playhead(), away = byId("away");
  byId("playhead").hidden = !inView(time);
  byId("playhead").style.left = percent(shareOfView(time), 3);
  byId("overview-playhead").style.left = percent(time / data.duration, 3);
  byId("frame").style.left = percent(view.start / data.duration, 3);
  byId("frame").style.width = percent(view.length / data.duration, 3);
  away.hidden = inView(time);
  away.className = time < view.start ? "left" : "right";
  if (!away.hidden) setText(away, time < view.start ? `← ${clock(time)}` : `${clock(time)} →`);
}
