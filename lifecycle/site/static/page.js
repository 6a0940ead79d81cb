// On every page: the theme, the "/" shortcut, pictures at full size, and tracing a record's links in a drawing.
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
    const drawing = event.target.closest?.(".drawing svg");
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

  function offerFullSize(image) {
    const isShrunk = image.naturalWidth > image.clientWidth + 1;
    if (!isShrunk || !image.matches(".prose img, .attached") || image.closest("a, button")) return;
    const button = Object.assign(document.createElement("button"), { className: "enlarge", title: "Show at full size" });
    image.replaceWith(button);
    button.append(image);
    button.addEventListener("click", () => {
      const dialog = Object.assign(document.createElement("dialog"), { className: "enlarged", ariaLabel: "The picture at full size" });
      const close = Object.assign(document.createElement("button"), { textContent: "Close" });
      dialog.append(close, Object.assign(new Image(), { src: image.src, alt: image.alt }));
      dialog.addEventListener("click", () => dialog.close());
      dialog.addEventListener("close", () => dialog.remove());
      document.body.append(dialog);
      dialog.showModal();
    });
  }

  const theme = stored((storage) => storage.getItem("adrl-theme"));
  if (theme) root.dataset.theme = theme;

  document.addEventListener("load", (event) => event.target.matches?.("img") && offerFullSize(event.target), true);
  addEventListener("resize", () => [...document.images].forEach(offerFullSize));
  addEventListener("click", (event) => event.target.closest(".theme") && switchTheme());
  for (const type of ["mouseover", "mouseout", "focusin", "focusout"]) addEventListener(type, trace);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey) return;
    if (event.target.matches("input[type=search]")) return;
    event.preventDefault();
    root.querySelector("input[type=search]")?.select();
  });
})();
