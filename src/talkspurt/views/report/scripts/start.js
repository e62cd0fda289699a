// Building the page, and the one loop that brings it up to date.

let scheduled = false;
let drawnView = ""; // what the canvas of the lanes holds

function redraw() {
  if (scheduled) return;
  scheduled = true;
  requestAnimationFrame(() => {
    if (!audio.paused) follow();
    markPlaying();
    const wanted = `${view.start} ${view.length}`;
    if (drawnView !== wanted) drawLanes();
    drawnView = wanted;
    placeMarks();
    showDetails();
    showControls();
    scheduled = false;
    if (!audio.paused) redraw();
  });
}

function drawAfresh() {
  drawnView = "";
  drawOverview();
  redraw();
}

showFigures();
showLegend();
showStatistics();
buildLanes();
buildTranscript();
loadSound();
listenToPointers();
listenToSearch();
listenToControls();
new ResizeObserver(drawAfresh).observe(byId("lanes"));
window.onresize = matchMedia("(prefers-color-scheme: dark)").onchange = drawAfresh;
