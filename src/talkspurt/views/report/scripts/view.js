// The stretch of time that the lanes show, and whether it follows the playhead.

const CLOSEST = Math.min(0.5, data.duration); // seconds in view
const LEAD = 0.1; // of the view, that lies before the playhead after a jump
const HOLD = 1500; // milliseconds for which the view stays where a hand has put it
const view = { start: 0, length: data.duration, following: true, heldUntil: 0 };

const inView = (time) => view.start - NEAR <= time && time <= view.start + view.length + NEAR;
const shareOfView = (time) => (time - view.start) / view.length;

/** Show `length` seconds, with `time` at that `share` of the width. */
function show(time, length, share = 0) {
  view.length = clamped(length, CLOSEST, data.duration);
  view.start = clamped(time - share * view.length, 0, data.duration - view.length);
  redraw();
}

/** The same, by hand. The view then follows the playhead only if that is still in it. */
function move(time, length = view.length, share = 0) {
  show(time, length, share);
  view.following = inView(playhead());
  view.heldUntil = performance.now() + HOLD;
}

/** Zoom around the playhead, unless the view has been moved away from it. */
function zoom(factor) {
  const time = playhead(), length = view.length * factor;
  if (!view.following) return move(view.start + view.length / 2, length, 0.5);
  show(time, length, inView(time) ? clamped(shareOfView(time), LEAD, 1 - LEAD) : LEAD);
}

/** Bring the playhead into view, from either side, and follow it from now on. */
function reveal() {
  Object.assign(view, { following: true, heldUntil: 0 });
  if (!inView(playhead())) show(playhead(), view.length, LEAD);
  redraw();
}

/** Turn the page when the playhead runs out of the view. */
function follow() {
  view.following ||= inView(playhead());
  if (view.following && performance.now() >= view.heldUntil && !inView(playhead())) reveal();
}
