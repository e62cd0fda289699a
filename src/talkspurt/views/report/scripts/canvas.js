// Drawing spans and curves. The cost of a picture depends on its width, not on the recording's length.

const theme = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

/** A pen for an empty canvas that shows `length` seconds from `start`. */
function cleared(canvas, start, length) {
  const width = canvas.clientWidth, height = canvas.clientHeight, context = canvas.getContext("2d");
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  return { context, width, height, start, length };
}

/** A function from a stretch of time to the curve's largest value in it, from 0 to 1. */
function peaksOf(curve) {
  const levels = [decoded(curve.bytes)];
  for (let finer = levels[0]; finer.length > 1; finer = levels.at(-1)) {
    levels.push(new Uint8Array((finer.length + 1) >> 1).map((_, k) => Math.max(finer[2 * k], finer[2 * k + 1] ?? 0)));
  }
  return (start, length) => {
    const level = clamped(Math.floor(Math.log2(length / curve.step)), 0, levels.length - 1);
    const step = curve.step * 2 ** level, first = Math.floor(start / step);
    let most = levels[level][first] ?? 0;
    for (let k = first + 1; k < Math.floor((start + length) / step); k++) most = Math.max(most, levels[level][k] ?? 0);
    return most / 255;
  };
}

/** Each column is as strong as the share of it that the spans cover, and at least `faintest` if they touch it. */
function drawSpans({ context, width, start, length }, spans, colour, top, height, faintest = 0) {
  const cover = new Float32Array(width + 1), scale = width / length;
  for (let k = firstAfter(spans, start); k < spans.length && spans[k] < start + length; k += 2) {
    const from = Math.max((spans[k] - start) * scale, 0), to = Math.min((spans[k + 1] - start) * scale, width);
    for (let x = Math.floor(from); x < to; x++) cover[x] += Math.min(x + 1, to) - Math.max(x, from);
  }
  context.fillStyle = colour;
  for (let x = 0, next = 1; x < width; x = next++) {
    while (cover[x] === cover[next] && next < width) next++;
    if (!cover[x]) continue;
    context.globalAlpha = clamped(cover[x], faintest, 1);
    context.fillRect(x, top, next - x, height);
  }
  context.globalAlpha = 1;
}

/** The curve reaches so many pixels `above` and `below` its `base`. */
function drawCurve({ context, width, start, length }, peaks, colour, base, above, below) {
  const heights = Array.from({ length: width }, (_, x) => peaks(start + (x * length) / width, length / width));
  context.beginPath();
  heights.forEach((height, x) => context.lineTo(x, base - height * above - (below ? 0.5 : 0)));
  for (let x = width - 1; x >= 0; x--) context.lineTo(x, base + heights[x] * below + (below ? 0.5 : 0));
  context.fillStyle = colour;
  context.fill();
}
