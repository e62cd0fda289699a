// Finding things by their time. Spans are flat and in order: [start, end, start, end, ...].

const NEAR = 0.002; // seconds; a player rounds the time that it is given

/** The first of `count` indices that passes a `test` which all later ones pass too, or else `count`. */
function firstWhere(count, test) {
  let low = 0, high = count;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The index of the start of the first span that ends after `time`. */
const firstAfter = (spans, time) => 2 * firstWhere(spans.length / 2, (k) => spans[2 * k + 1] > time);

/** The span at `time` or, failing that, the nearest within `reach` seconds; or else null. */
function spanAt(spans, time, reach = 0) {
  const after = firstAfter(spans, time);
  const ahead = (spans[after] ?? Infinity) - time, behind = time - (spans[after - 1] ?? -Infinity);
  if (ahead > reach && behind >= reach) return null;
  const k = ahead <= behind ? after : after - 2;
  return { start: spans[k], end: spans[k + 1] };
}

/** The spans of all `owners` as objects, by start and then the longest first. */
function inOrder(owners) {
  const each = (owner) => owner.spans.flatMap((start, k) => (k % 2 ? [] : [{ start, end: owner.spans[k + 1], owner }]));
  return owners.flatMap(each).sort((a, b) => a.start - b.start || b.end - a.end);
}

/** The index of the next of some ordered `items` to start after `time` or, for -1, of the last to start before it. */
function neighbour(items, time, direction) {
  const edge = time + direction * NEAR;
  return firstWhere(items.length, (k) => items[k].start > edge) - (direction < 0 ? 1 : 0);
}
