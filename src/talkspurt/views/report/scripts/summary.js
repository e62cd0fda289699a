// The figures at the top, the legend, and the table of speakers.

const GAP_BINS = 20, GAP_REACH = 2; // the histogram covers so many seconds on each side of zero
const total = (key) => data.speakers.reduce((sum, speaker) => sum + speaker[key], 0);

function showFigures() {
  const figures = [["Length", clock(data.duration)], ["Speech", percent(data.speech / data.duration)]];
  if (data.speakers.length > 1) figures.push(["Speakers", data.speakers.length], ["Turns", total("turns")]);
  if (data.reference) {
    const name = data.reference.by_speaker ? "Diarization error (DER)" : "Detection error";
    figures.push([name, percent(data.reference.rate, 1)]);
  }
  for (const [name, value] of figures) {
    const pair = add(byId("figures"), "div");
    add(pair, "dt", name);
    add(pair, "dd", value);
  }
}

function showLegend() {
  if (data.speakers[0]?.probability) withDot(byId("legend"), "span", "pale: probability", `${GREY}55`);
  for (const { kind, seconds } of data.reference?.errors ?? []) {
    withDot(byId("legend"), "span", `${kind} ${inSeconds(seconds)}`, ERROR_COLOURS[kind]);
  }
}

function showStatistics() {
  byId("statistics").hidden = !data.speech;
  byId("silence").hidden = data.speech > 0;
  if (data.speech) data.speakers.forEach(addSpeaker);
  const keys = ["name", "talk_time", "turns", "overlaps", "overlap_time", "median_gap", "gaps"];
  const file = new Blob([JSON.stringify(data.speakers, keys, 2)], { type: "application/json" });
  byId("download").href = URL.createObjectURL(file);
}

function addSpeaker(speaker) {
  const row = add(byId("speakers"), "tr"), share = speaker.talk_time / total("talk_time");
  withDot(row, "td", speaker.name, speaker.colour);
  add(row, "td", clock(speaker.talk_time, 1));
  const cell = add(row, "td", "", "wide");
  add(cell, "span", "", "share", { width: percent(0.6 * share, 1), background: speaker.colour });
  cell.append(percent(share));
  const gap = speaker.median_gap === null ? "–" : inSeconds(speaker.median_gap);
  for (const text of [speaker.turns, speaker.overlaps, clock(speaker.overlap_time, 1), gap]) add(row, "td", text);

  const counts = new Array(GAP_BINS).fill(0), bars = add(add(row, "td"), "div", "", "gaps");
  for (const each of speaker.gaps) counts[clamped(Math.floor(((each / GAP_REACH + 1) * GAP_BINS) / 2), 0, GAP_BINS - 1)]++;
  const most = Math.max(...counts, 1);
  for (const count of counts) add(bars, "i", "", "", { height: percent(count / most), background: speaker.colour });
}
