// Stepping from turn to turn, from segment to segment, and from error to error.

const GRACE = 0.7; // seconds of playing after which a step back goes to the start of what is playing
const RUN_UP = 1; // seconds that are played before an error
const AROUND_ERROR = 12; // seconds in view, at most
const segments = inOrder(data.speakers);
const turns = data.speakers.filter(({ spans }) => spans.length).length > 1 ? turnsOf(segments) : segments;
const errors = inOrder(data.reference?.errors ?? []);
let chosenError = null; // its index, and the playhead's time at its run-up

/** The segments that begin a turn, as the statistics count them. */
function turnsOf(ordered) {
  let holder = null;
  return ordered.filter((segment) => {
    if (holder && segment.end <= holder.end) return false;
    const changes = segment.owner !== holder?.owner;
    holder = segment;
    return changes;
  });
}

/** Go to the start of the next of some ordered `items` or, for -1, of the one before. */
function step(items, direction) {
  const item = items[neighbour(items, playhead() - (direction < 0 && !audio.paused ? GRACE : 0), direction)];
  if (item) seek(item.start);
}

/** The error that was stepped to, while the playhead is in its run-up or has only just passed its start. */
function currentError() {
  const time = playhead(), error = errors[chosenError?.index];
  return error && time >= chosenError.from - NEAR && time <= error.start + GRACE ? error : null;
}

/** Play the next error from the playhead, however short it is. After the last comes the first. */
function stepError(direction) {
  if (!errors.length) return;
  const next = currentError() ? chosenError.index + direction : neighbour(errors, playhead() - 2 * NEAR, direction);
  const index = (next + errors.length) % errors.length, { start } = errors[index];
  const length = Math.min(view.length, AROUND_ERROR), from = Math.max(start - Math.min(RUN_UP, length / 3), 0);
  show(start, length, 0.5);
  play(from);
  chosenError = { index, from };
}
