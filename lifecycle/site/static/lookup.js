// The records that bind a path: by their scopes, then as inferred when the site was built.
window.adrlLookup = (data) => {
  "use strict";
  const { records, files } = data;
  const input = document.querySelector(".lookup input");
  const paths = Object.keys(files);
  const MOST_SUGGESTIONS = 20;

  const segments = (path) => path.normalize().split(/[\\/]/).filter((part) => part && part !== ".");

  // One segment against a name, as fnmatch has it. Sets of places keep this polynomial.
  function fits(glob, name) {
    let places = new Set([0]);
    for (const [token, negated, letters] of glob.matchAll(/\[(!?)([^\]]+)\]|./gsu)) {
      const isAmong = (letter) => [...letters.matchAll(/(.)(?:-(.))?/gsu)].some(([, a, b]) => a <= letter && letter <= (b ?? a));
      const takes = (letter) => (letters ? isAmong(letter) !== Boolean(negated) : token === "?" || token === letter);
      const from = Math.min(...places);
      const rest = [...name, ""].map((_, at) => at).filter((at) => at >= from);
      places = new Set(token === "*" ? rest : rest.filter((at) => at && places.has(at - 1) && takes([...name][at - 1])));
    }
    return glob === name || places.has([...name].length);
  }

  // Whether the pattern names the path or a folder above it, as scope/globs.py has it.
  function matches(pattern, parts, orInside = false) {
    const closed = (places) => {
      pattern.forEach((part, at) => places.has(at) && part === "**" && places.add(at + 1));
      return places;
    };
    let places = closed(new Set([0]));
    for (const name of parts) {
      if (places.has(pattern.length)) break;
      places = closed(new Set([...places].flatMap((at) => (pattern[at] === "**" ? [at] : fits(pattern[at], name) ? [at + 1] : []))));
    }
    return places.has(pattern.length) || (orInside && places.size > 0 && pattern[0] !== "**");
  }

  function bindings(typed) {
    const parts = segments(typed);
    const path = parts.join("/");
    const isFile = Object.hasOwn(files, path);
    const inside = isFile ? [path] : paths.filter((each) => each.startsWith(`${path}/`));
    const isFolder = !isFile && (inside.length > 0 || !parts.at(-1).includes("."));
    const found = new Map();
    for (const record of records.filter((each) => !each.exceptions.some((pattern) => matches(pattern, parts)))) {
      const [glob] = record.globs.find(([, patterns]) => patterns.some((each) => matches(each, parts, isFolder))) ?? [];
      if (glob) found.set(record, ["Declared", `scope ${glob}`]);
    }
    const inferred = inside.flatMap((file) => files[file].map((link) => [...link, file])).sort((a, b) => b[1] - a[1]);
    for (const [at, , evidence, file] of inferred) {
      if (!found.has(records[at])) found.set(records[at], ["Inferred", isFile ? evidence : `${file}: ${evidence}`]);
    }
    return found;
  }

  function row([record, [basis, why]]) {
    const item = document.querySelector("#adrl-record").content.cloneNode(true);
    Object.assign(item.querySelector("a"), { href: record.url, textContent: record.title });
    const texts = { ".id": record.label, ".tag": basis, ".why": why, ".summary": record.summary };
    for (const [selector, text] of Object.entries(texts)) item.querySelector(selector).textContent = text;
    return item;
  }

  function show() {
    const typed = input.value.trim();
    const found = segments(typed).length ? bindings(typed) : null;
    const wide = records.filter((each) => each.isWide && !found?.has(each)).map((each) => [each, ["Whole project", ""]]);
    document.querySelector(".records").replaceChildren(...[...(found ?? []), ...wide].map(row));
    const count = found?.size === 1 ? "1 record binds" : `${found?.size} records bind`;
    document.querySelector(".tally").textContent = !found ? "" : found.size ? `${count} ${typed}` : `No record was found for ${typed}`;
    const alike = paths.filter((path) => path.includes(typed)).slice(0, MOST_SUGGESTIONS);
    input.list.replaceChildren(...alike.map((path) => new Option(path)));
  }

  input.value = new URLSearchParams(location.search).get("path") ?? "";
  input.form.addEventListener("submit", (event) => event.preventDefault());
  input.addEventListener("input", () => {
    show();
    history.replaceState(null, "", `?${new URLSearchParams({ path: input.value })}`);
  });
  show();
};
