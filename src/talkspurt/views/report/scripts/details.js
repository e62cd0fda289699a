// A segment's start, end and length: under the lanes for those at the playhead, and beside the pointer.

const TIP_GAP = 14; // pixels from the pointer

/** Rounded first, so that the length fits the times as they are shown. */
function described(name, span) {
  const decimals = span.end - span.start < 0.02 ? 3 : 2;
  const [start, end] = [span.start, span.end].map((time) => Number(time.toFixed(decimals)));
  return `${name}  ${clock(start, decimals)} – ${clock(end, decimals)}  (${inSeconds(end - start, decimals)})`;
}

function showDetails() {
  const time = playhead() + NEAR, error = currentError();
  const parts = error ? [described(`Error ${chosenError.index + 1} of ${errors.length}: ${error.owner.kind}`, error)] : [];
  for (const lane of lanes) {
    const span = lane.spans && !(error && lane.kind === "error") && spanAt(lane.spans, time);
    if (span) parts.push(described(lane.name, span));
  }
  setText(byId("details"), parts.join("   ·   "));
  byId("details").ariaLive = audio.paused ? "polite" : "off";
}

/** `pointed` has a `lane` and a `span`, or is null. */
function showTip(pointed, event) {
  const tip = byId("tip");
  tip.hidden = !pointed;
  if (!pointed) return;
  setText(tip, described(pointed.lane.name, pointed.span));
  const rightmost = document.documentElement.clientWidth - tip.offsetWidth - TIP_GAP;
  tip.style.translate = `${clamped(event.clientX + TIP_GAP, 0, rightmost)}px ${event.clientY + TIP_GAP}px`;
}
