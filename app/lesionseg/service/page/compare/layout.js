// The comparison's elements.

import { $, html, svg } from "../dom.js";
import { legend } from "./figures.js";
import { SIDES, TITLES } from "./scene.js";

const icon = (name) => svg("svg", {}, svg("use", { href: `#i-${name}` }));
const button = (id, attributes, ...children) => html("button", { id: `pair-${id}`, ...attributes }, ...children);
const tool = (id, label, name) => button(id, { "aria-label": label, title: label }, icon(name));

export const part = (id) => $(`pair-${id}`);

export function buildLayout() {
  for (const [file, media] of [["compare.css", "screen"], ["report.css", "print"]]) {
    document.head.append(html("link", { rel: "stylesheet", href: new URL(file, import.meta.url), media }));
  }
  const twoFrames = svg("svg", { viewBox: "0 0 24 24" }, svg("path", { d: "M2 5h8v14H2zM14 5h8v14h-8z" }));
  $("add").before(button("open", { "aria-label": "Compare two photos" }, twoFrames, html("span", { class: "wide" }, "Compare two photos")));

  const picker = (side) => html("label", {}, TITLES[side], html("select", { id: `pair-${side}` }));
  const header = html("header", {}, html("h2", { id: "pair-title" }, "Compare"), picker(SIDES[0]), button("swap", {}, "Swap"), picker(SIDES[1]), button("close", { class: "quiet", "aria-label": "Close the comparison" }, icon("close")));
  const toolbar = html(
    "div",
    { class: "toolbar" },
    html("div", {}, button("beside", {}, "Side by side"), button("fade", {}, "Fade"), button("by-hand", {}, "Align by hand")),
    html("div", {}, tool("hide", "Hide the borders", "hide"), tool("zoom-out", "Zoom out", "minus"), tool("zoom-in", "Zoom in", "add"), tool("fit", "Show the whole photo", "fit")),
  );
  const slider = html("input", { id: "pair-share", type: "range", min: 0, max: 1, step: 0.05, value: 0.5, "aria-label": "Fade from before to after" });
  const guide = html(
    "div",
    { class: "guide" },
    html("p", { id: "pair-hint", "aria-live": "polite" }),
    html("label", { id: "pair-fading" }, TITLES.before, slider, TITLES.after),
    html("span", { id: "pair-marking" }, button("align", { class: "primary" }, "Align"), button("clear", {}, "Clear marks"), button("cancel", {}, "Cancel")),
  );
  const results = html(
    "aside",
    { "aria-label": "Changes" },
    html("div", { id: "pair-verdict", role: "status" }),
    html("ul", { id: "pair-warnings", class: "warnings" }),
    html("p", { class: "links" }, button("retry", { class: "link" }, "Try again"), button("unmark", { class: "link" }, "Align automatically")),
    html("label", { id: "pair-keeping", class: "check" }, html("input", { id: "pair-keep", type: "checkbox" }), "Keep the borders that a person made or checked"),
    legend(),
    html("div", { id: "pair-figures" }),
    html("div", { class: "downloads" }, button("picture", {}, "Picture"), button("json", {}, "JSON"), button("print", { class: "primary" }, icon("print"), "Print")),
  );
  const viewer = html("section", { "aria-label": "The two photos" }, toolbar, html("div", { id: "pair-panes" }), guide);
  document.body.append(html("dialog", { id: "pair-view", "aria-labelledby": "pair-title" }, header, viewer, results), html("article", { id: "pair-report" }));
}
