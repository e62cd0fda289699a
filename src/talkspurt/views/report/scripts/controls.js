// The buttons, the keys, and the field with the time. page.html lists the keys for the reader.

const ARROW_STEP = 5; // seconds, or a twentieth of the view if that is less
const nudge = (direction) => seek(playhead() + direction * Math.min(ARROW_STEP, view.length / 20));

function typeIn(field) {
  field.focus();
  field.select();
}

const BUTTONS = {
  play: toggle,
  "previous-turn": () => step(turns, -1),
  "next-turn": () => step(turns, 1),
  "previous-error": () => stepError(-1),
  "next-error": () => stepError(1),
  "zoom-in": () => zoom(0.5),
  "zoom-out": () => zoom(2),
  "zoom-all": () => show(0, data.duration),
  away: reveal,
  "previous-match": () => stepMatch(-1),
  "next-match": () => stepMatch(1),
};

const KEYS = new Map(Object.entries({
  " ": toggle,
  ArrowLeft: () => nudge(-1),
  ArrowRight: () => nudge(1),
  "Shift+ArrowLeft": () => move(view.start - view.length / 4),
  "Shift+ArrowRight": () => move(view.start + view.length / 4),
  Home: () => seek(0),
  End: () => seek(data.duration),
  p: BUTTONS["previous-turn"],
  n: BUTTONS["next-turn"],
  ",": () => step(segments, -1),
  ".": () => step(segments, 1),
  e: BUTTONS["next-error"],
  "Shift+e": BUTTONS["previous-error"],
  "+": BUTTONS["zoom-in"],
  "=": BUTTONS["zoom-in"],
  "-": BUTTONS["zoom-out"],
  0: BUTTONS["zoom-all"],
  t: () => typeIn(byId("time")),
  "/": () => typeIn(byId("search")),
}));

/** Up and down step through the turns in the lanes, and the lines in the transcript. Elsewhere they scroll. */
function actionOf({ key, shiftKey, target }) {
  const items = { lanes: turns, lines }[target.id], direction = { ArrowUp: -1, ArrowDown: 1 }[key];
  if (items && direction) return () => step(items, direction);
  if (key === "Enter" && items) return () => play();
  const name = key.length === 1 ? key.toLowerCase() : key;
  return (shiftKey && KEYS.get(`Shift+${name}`)) || KEYS.get(name);
}

/** Space works a button only for someone who came to it by the keyboard, since a click leaves no focus there. */
function listenToKeys() {
  document.onclick = ({ detail, target }) => void (detail && target.closest("button, summary, a")?.blur());
  document.onkeydown = (event) => {
    const own = event.target.matches(event.key === " " ? "input, button, summary" : "input"), action = actionOf(event);
    if (!action || own || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
}

function listenToTime() {
  const field = byId("time");
  field.size = clock(data.duration, 1).length;
  field.onfocus = () => field.select();
  field.onblur = redraw;
  function go() {
    const time = parsedClock(field.value);
    if (time === null) redraw();
    else seek(time);
  }
  field.onchange = go;
  field.onkeydown = ({ key }) => {
    if (key !== "Enter" && key !== "Escape") return;
    if (key === "Escape") field.value = "";
    go();
    byId("lanes").focus({ preventScroll: true });
  };
}

function listenToControls() {
  for (const [id, action] of Object.entries(BUTTONS)) byId(id).onclick = () => void action();
  byId("errors").hidden = !data.reference;
  byId("previous-error").disabled = byId("next-error").disabled = !errors.length;
  byId("previous-turn").disabled = byId("next-turn").disabled = !turns.length;
  listenToKeys();
  listenToTime();
}

function showControls() {
  if (document.activeElement !== byId("time")) byId("time").value = clock(playhead(), 1);
  setText(byId("play"), audio.paused ? "Play" : "Pause");
}
