// The mouse, the wheel and fingers, on the lanes and the overview.

const DRAG = 5; // pixels from which a press is no click
const REACH = 3; // pixels by which a pointer may miss a segment
const WHEEL_ZOOM = 100; // pixels of scrolling that zoom by a factor of e; a touchpad's pinch follows the fingers at 100
const WHEEL_MOST = 40; // pixels that one notch of a mouse's wheel counts for
const WHEEL_LINE = 30; // pixels

function shareOf(canvas, x) {
  const box = canvas.getBoundingClientRect();
  return (x - box.left) / box.width;
}

const timeAt = (x) => view.start + shareOf(byId("lanes"), x) * view.length;

/** The lane and the span under the pointer, or null. */
function pointedAt(event) {
  const box = byId("lanes").getBoundingClientRect(), y = event.clientY - box.top;
  const lane = lanes.find(({ top, height }) => top <= y && y < top + height);
  const span = lane?.spans && spanAt(lane.spans, timeAt(event.clientX), (REACH / box.width) * view.length);
  return span ? { lane, span } : null;
}

/** One pointer drags and two pinch: the time between them stays between them. A click on a segment plays it whole. */
function listenToPresses(canvas) {
  const pointers = new Map(); // the x of each that is down
  let grip = null;
  function measured() {
    const [first, second = first] = pointers.values();
    return { x: (first + second) / 2, apart: Math.max(Math.abs(first - second), 8 * DRAG) };
  }
  function grasp(dragged) {
    grip = pointers.size ? { ...measured(), time: timeAt(measured().x), length: view.length, dragged } : null;
    view.heldUntil = grip ? Infinity : performance.now() + HOLD;
  }
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event.clientX);
    grasp(pointers.size > 1);
  };
  canvas.onpointermove = (event) => {
    showTip(grip || event.pointerType === "touch" ? null : pointedAt(event), event);
    if (!pointers.has(event.pointerId)) return;
    pointers.set(event.pointerId, event.clientX);
    const { x, apart } = measured();
    if (!(grip.dragged ||= Math.abs(x - grip.x) >= DRAG)) return;
    move(grip.time, (grip.length * grip.apart) / apart, shareOf(canvas, x));
    view.heldUntil = Infinity;
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    const clicked = event.type === "pointerup" && !grip.dragged;
    grasp(true);
    if (clicked) play(pointedAt(event)?.span.start ?? timeAt(event.clientX));
  };
  canvas.onpointerleave = () => showTip(null);
  const keepPinch = (event) => event.touches.length > 1 && event.cancelable && event.preventDefault();
  canvas.addEventListener("touchmove", keepPinch, { passive: false }); // or the page would scroll instead
}

/** The wheel alone scrolls the page. A touchpad's pinch arrives as the wheel with Ctrl. */
function onWheel(event) {
  const canvas = byId("lanes"), unit = event.deltaMode ? WHEEL_LINE : 1;
  const [across, down] = [unit * event.deltaX, unit * event.deltaY];
  if (event.ctrlKey || event.metaKey) {
    const factor = Math.exp(clamped(down, -WHEEL_MOST, WHEEL_MOST) / WHEEL_ZOOM);
    move(timeAt(event.clientX), view.length * factor, shareOf(canvas, event.clientX));
  } else if (event.shiftKey || Math.abs(across) > Math.abs(down)) {
    move(view.start + ((across || down) / canvas.clientWidth) * view.length);
  } else return showTip(null);
  event.preventDefault();
  showTip(null);
}

function listenToPointers() {
  listenToPresses(byId("lanes"));
  byId("lanes").addEventListener("wheel", onWheel, { passive: false });
  const overview = byId("overview");
  overview.onpointerdown = overview.onpointermove = (event) => {
    if (event.buttons !== 1) return;
    overview.setPointerCapture(event.pointerId);
    move(shareOf(overview, event.clientX) * data.duration, view.length, 0.5);
  };
}
