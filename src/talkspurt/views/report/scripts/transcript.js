// Who said what. The lines lie in groups, and the browser lays out only the groups near those that can be seen.

const GROUP = 40; // lines
const LINE_HEIGHT = 56; // pixels that a line is guessed to take until it has been laid out
const lines = data.lines.map(([start, end, speaker, text]) => ({ start, end, speaker, text: text.normalize() }));
// `groups` has each element's lines, and `target` is the line that the pane was last asked to show.
const transcript = { playing: [], jumped: true, latest: null, target: null, groups: new Map() };

function buildTranscript() {
  if (!lines.length) return;
  document.body.classList.add("transcribed");
  const pane = byId("lines");
  let reach = 0;
  for (let first = 0; first < lines.length; first += GROUP) {
    const own = lines.slice(first, first + GROUP);
    const group = add(pane, "div", "", "group", { containIntrinsicHeight: `auto ${own.length * LINE_HEIGHT}px` });
    transcript.groups.set(group, own);
    for (const line of own) {
      line.reach = reach = Math.max(reach, line.end); // the latest end so far, by which lines are looked up
      buildLine(group, line);
    }
  }
  pane.onclick = ({ target }) => {
    const line = transcript.groups.get(target.closest(".group"))?.find(({ node }) => node.contains(target));
    if (line && getSelection().isCollapsed) play(line.start); // a drag selects text
  };
}

function buildLine(group, line) {
  line.node = add(group, "div", "", "line", { borderColor: speakerColours.get(line.speaker) ?? GREY });
  add(line.node, "time", clock(Math.floor(line.start)));
  if (line.speaker) add(line.node, "b", line.speaker).dir = "auto";
  line.words = add(line.node, "p", line.text);
  line.words.dir = "auto";
}

/** The lines that are being said at `time`; people may speak at once. */
function linesAt(time) {
  const found = [], first = firstWhere(lines.length, (k) => lines[k].reach > time);
  for (let k = first; lines[k]?.start <= time; k++) if (lines[k].end > time) found.push(lines[k]);
  return found;
}

function canBeSeen(line) {
  const pane = byId("lines").getBoundingClientRect(), own = line.node.getBoundingClientRect();
  return own.bottom > pane.top && own.top < pane.bottom;
}

/** Scrolls the pane and never the page, and only if the line is not wholly in it. */
function scrollToLine(line, again = true) {
  const pane = byId("lines"), box = pane.getBoundingClientRect(), own = line.node.getBoundingClientRect();
  transcript.target = line;
  if (own.top >= box.top && own.bottom <= box.bottom) return;
  pane.scrollTop += own.top - box.top - Math.max(Math.min(box.height / 4, box.height - own.height), 0);
  const correct = () => transcript.target === line && scrollToLine(line, false); // the heights were guessed
  if (again) requestAnimationFrame(() => requestAnimationFrame(correct));
}

/** Marks what is being said. The pane goes along after a jump, and otherwise unless the reader has scrolled away. */
function markPlaying() {
  if (!lines.length) return;
  const time = playhead() + NEAR, now = linesAt(time), before = transcript.playing;
  const changed = now.length !== before.length || now.some((line, k) => line !== before[k]);
  if (!changed && !transcript.jumped) return;
  const latest = now.at(-1) ?? lines[Math.max(neighbour(lines, time, -1), 0)];
  if (transcript.jumped || canBeSeen(transcript.latest)) scrollToLine(latest);
  for (const { node } of before) node.removeAttribute("aria-current");
  for (const { node } of now) node.setAttribute("aria-current", "true");
  Object.assign(transcript, { playing: now, jumped: false, latest });
}
