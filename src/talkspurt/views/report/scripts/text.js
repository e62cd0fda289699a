// The page's data, and how text gets into the page: always as text, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const GREY = "#8793a2";
const ERROR_COLOURS = { missed: "#e0343c", "false alarm": "#00b0c8", confused: "#9a62ea" };
const speakerColours = new Map(data.speakers.map(({ name, colour }) => [name, colour]));

function add(parent, tag, text = "", className = "", style = {}) {
  const node = parent.appendChild(document.createElement(tag));
  node.textContent = text;
  if (className) node.className = className;
  Object.assign(node.style, style);
  return node;
}

function withDot(parent, tag, text, colour) {
  const node = add(parent, tag);
  add(node, "span", "", "dot", { background: colour });
  node.append(text);
  return node;
}

/** As 1:02 or 1:01:02.5. */
function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals)), minutes = Math.floor(rounded / 60);
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

/** The seconds in a time that someone typed, or null. */
function parsedClock(text) {
  const typed = text.trim().replace(",", ".");
  if (!/^(\d+:){0,2}\d+(\.\d*)?$/.test(typed)) return null;
  return typed.split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
}

/** Rounded first, so that nothing reads "-0.00". */
const inSeconds = (value, decimals = 2) => `${Number(value.toFixed(decimals)).toFixed(decimals)} s`;
const percent = (share, decimals = 0) => `${(100 * share).toFixed(decimals)}%`;
const clamped = (value, least, most) => Math.min(Math.max(value, least), most);

function decoded(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/** Leaves the page as it is if nothing changes, since this runs for every frame. */
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
