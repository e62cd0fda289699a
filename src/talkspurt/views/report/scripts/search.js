// Searching the transcript. Case and accents do not count. Matches are marked only in the groups near the pane.

// `found` has the lines that match, and `index` the chosen one, which the playhead may have `visited`.
const search = { pattern: null, found: [], index: -1, visited: false, near: new Set() };

/** Plain letters, each in the place of its original. */
function folded(text) {
  return text.replace(/[^\0-\x7f]/gu, (letter) => {
    const plain = letter.normalize("NFD").replace(/[\u0300-\u036f]/g, "").normalize().replace(/[‘’]/, "'");
    return plain.length === letter.length ? plain : letter;
  });
}

function find(text) {
  const words = folded(text.normalize()).trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").split(/\s+/);
  search.pattern = words[0] ? new RegExp(words.join("\\s+"), "giu") : null;
  const matches = (line) => (line.plain ??= folded(line.text)).search(search.pattern) >= 0;
  choose(-1);
  search.found = search.pattern ? lines.filter(matches) : [];
  search.near.forEach(markMatches);
  choose(search.found.length ? neighbour(search.found, playhead() - 2 * NEAR, 1) % search.found.length : -1);
  search.visited = false;
  drawOverview();
}

function choose(index) {
  search.found[search.index]?.node.classList.remove("chosen");
  search.index = index;
  const line = search.found[index], count = search.found.length;
  setText(byId("count"), line ? `${index + 1} of ${count}` : search.pattern ? "not found" : "");
  byId("next-match").disabled = byId("previous-match").disabled = !line;
  if (!line) return;
  line.node.classList.add("chosen");
  scrollToLine(line);
}

/** Put the playhead on the next match. The first step after typing goes to the one that is shown. */
function stepMatch(direction) {
  const count = search.found.length;
  if (!count) return;
  choose((search.index + (search.visited || direction < 0 ? direction : 0) + count) % count);
  search.visited = true;
  seek(search.found[search.index].start);
}

function markMatches(group) {
  for (const line of transcript.groups.get(group)) {
    const matches = search.pattern ? [...line.plain.matchAll(search.pattern)] : [];
    if (!matches.length && !line.words.firstElementChild) continue;
    let done = 0;
    line.words.replaceChildren();
    for (const match of matches) {
      line.words.append(line.text.slice(done, match.index));
      done = match.index + match[0].length;
      add(line.words, "mark", line.text.slice(match.index, done));
    }
    line.words.append(line.text.slice(done));
  }
}

function listenToSearch() {
  function onScroll(entries) {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) markMatches(target);
      search.near[isIntersecting ? "add" : "delete"](target);
    }
  }
  const observer = new IntersectionObserver(onScroll, { root: byId("lines"), rootMargin: "100%" });
  for (const group of transcript.groups.keys()) observer.observe(group);
  const field = byId("search");
  field.oninput = () => find(field.value);
  field.onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter") stepMatch(event.shiftKey ? -1 : 1);
    else if (event.key === "Escape") byId("lines").focus();
  };
}
