// The sound and the playhead. A page without sound has a playhead too.

const audio = byId("audio");
let soughtTime = 0;

/** Until the sound has loaded, the player has no time of its own. */
const playhead = () => Math.min(audio.readyState ? audio.currentTime : soughtTime, data.duration);

function seek(time) {
  soughtTime = clamped(time, 0, data.duration);
  if (audio.src) audio.currentTime = soughtTime;
  transcript.jumped = true;
  reveal();
}

function play(time) {
  if (time === undefined) reveal();
  else seek(time);
  if (audio.src) audio.play().catch(() => {}); // a pause before it has begun is no fault
}

function toggle() {
  if (audio.paused) play(audio.ended ? 0 : undefined);
  else audio.pause();
}

function loadSound() {
  const parts = Array.from(document.querySelectorAll(".sound"), (node) => (node.remove(), decoded(node.textContent)));
  if (parts.length) audio.src = URL.createObjectURL(new Blob(parts, { type: "audio/mpeg" }));
  byId("play").disabled = !parts.length;
  document.body.classList.toggle("soundless", !parts.length);
  audio.onplay = audio.onpause = redraw;
  // For the system's media keys. The page's own seeks are reported too, but late: a hand may have moved the view since.
  audio.onseeking = () => (follow(), redraw());
}
