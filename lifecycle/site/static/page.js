// On every page: the theme, the "/" shortcut, and tracing a record's links in a drawing.
// It runs before the first paint, so that a chosen theme never flashes.
(() => {
  "use strict";
  const root = document.documentElement;
  root.classList.add("has-script");

  function stored(use) {
    try {
      return use(localStorage);
    } catch {
      return null; // A browser may refuse storage, above all to a page opened from disk.
    }
  }

  function switchTheme() {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    stored((storage) => storage.setItem("adrl-theme", root.dataset.theme));
  }

  function trace(event) {
    const drawing = event.target.closest?.(".drawing");
    if (!drawing) return;
    const box = event.type.endsWith("out") ? null : event.target.closest(".box")?.dataset.box;
    const near = new Set([box]);
    for (const edge of drawing.querySelectorAll(".edge")) {
      const ends = edge.dataset.ends.split(" ");
      edge.classList.toggle("faded", Boolean(box) && !ends.includes(box));
      if (ends.includes(box)) ends.forEach((end) => near.add(end));
    }
    for (const other of drawing.querySelectorAll(".box")) {
      other.classList.toggle("faded", Boolean(box) && !near.has(other.dataset.box));
    }
  }

  const theme = stored((storage) => storage.getItem("adrl-theme"));
  if (theme) root.dataset.theme = theme;

  addEventListener("click", (event) => event.target.closest(".theme") && switchTheme());
  for (const type of ["mouseover", "mouseout", "focusin", "focusout"]) addEventListener(type, trace);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey) return;
    if (event.target.matches("input[type=search]")) return;
    event.preventDefault();
    root.querySelector("input[type=search]")?.select();
  });
})();
