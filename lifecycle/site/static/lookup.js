// The records that bind a path, as `adrl context` gave them when the site was built.
window.adrlLookup = (data) => {
  "use strict";
  const { records, links, files, folders, newFiles, newName } = data;
  const input = document.querySelector(".lookup input");
  const paths = [...Object.keys(files), ...Object.keys(folders)];
  const MOST_SUGGESTIONS = 20;
  // As an editor, a stack trace or a code host writes it after a path.
  const LINE_NUMBER = /(?::\d+){1,2}:?$|#L\d+(?:-L?\d+)?$|\(\d+(?:,\d+)?\)$/;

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

  // Whether the pattern names the path or a folder above it, as codebase/globs.py has it.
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

  const isKnown = (path) => Object.hasOwn(files, path) || Object.hasOwn(folders, path);

  // The paths from the project's root that the typed text may mean.
  function meant(typed) {
    const parts = segments(typed.replace(/^["'`]|["'`]$/g, "").replace(LINE_NUMBER, ""));
    const tails = parts.map((_, at) => parts.slice(at).join("/"));
    if (!parts.length || isKnown(tails[0])) return tails.slice(0, 1);
    const endings = paths.filter((path) => path.endsWith(`/${tails[0]}`));
    if (endings.length || !/^(?:[\\/~]|\w+:)/.test(typed)) return endings.length ? endings : [tails[0]];
    // An absolute path: the project begins at the first part that the site knows.
    return [tails.find((tail) => isKnown(tail) || isKnown(tail.replace(/\/[^/]*$/, ""))) ?? tails.find((tail) => isKnown(tail.split("/")[0])) ?? tails[0]];
  }

  // A new file is bound by the scopes that cover it, and by what binds the files beside it.
  function forNew(path) {
    const parts = segments(path);
    const suffix = parts.at(-1).match(/(?<=.)\.[^.]*$/)?.[0] ?? "";
    const isExcepted = (record) => record.exceptions.some((pattern) => matches(pattern, parts));
    const declared = records.flatMap((record, at) => {
      const [glob] = record.globs.find(([, patterns]) => patterns.some((each) => matches(each, parts, !suffix))) ?? [];
      return glob ? [[at, "Declared", `scope ${glob}`]] : [];
    });
    const beside = (newFiles[[...parts.slice(0, -1), newName + suffix].join("/")] ?? []).map((at) => links[at]);
    const isMatchedAbove = ([at, basis, why]) => basis === "Declared" && why.startsWith("scope ") && records[at].globs.length;
    return [...declared, ...beside.filter((link) => !isMatchedAbove(link))].filter(([at]) => !isExcepted(records[at]));
  }

  function linksOf(path) {
    const known = Object.hasOwn(files, path) ? files : folders;
    return isKnown(path) ? known[path].map((at) => links[at]) : forNew(path);
  }

  // Records that are about everything are not among a file's own, so they are listed after those.
  function widerThan(path, found) {
    const covers = ({ extent }) => extent === "" || (extent && `${path}/`.startsWith(`${extent.replace(/\/$/, "")}/`));
    const wide = records.flatMap((record, at) => (covers(record) && !found.some(([other]) => other === at) ? [at] : []));
    return wide.map((at) => [at, records[at].extent ? `All of ${records[at].extent}` : "Whole project", ""]);
  }

  function row([at, basis, why]) {
    const record = records[at];
    const item = document.querySelector("#adrl-record").content.cloneNode(true);
    Object.assign(item.querySelector("a"), { href: record.url, textContent: record.title });
    Object.assign(item.firstElementChild.dataset, { basis, status: record.status });
    const tag = record.status === "rejected" ? `${basis}, and rejected` : basis;
    const texts = { ".id": record.label, ".tag": tag, ".why": why, ".summary": basis === "May be related" ? "" : record.lead };
    for (const [selector, text] of Object.entries(texts)) item.querySelector(selector).textContent = text;
    return item;
  }

  function tally(path, found) {
    const count = found.filter(([, basis]) => basis !== "May be related").length;
    const said = `${["No record applies", "1 record applies"][count] ?? `${count} records apply`} to`;
    return isKnown(path) ? `${said} ${path}.` : `The project had no ${path} when this site was built. ${said} a new file there.`;
  }

  function choice(path) {
    const item = document.createElement("li");
    item.append(Object.assign(document.createElement("a"), { href: `?${new URLSearchParams({ path })}`, textContent: path }));
    return item;
  }

  function show() {
    const typed = input.value.trim();
    const candidates = meant(typed);
    const [path] = candidates.length === 1 ? candidates : [];
    const found = path ? linksOf(path) : [];
    const wide = candidates.length > 1 ? [] : widerThan(path ?? "", found);
    document.querySelector(".records").replaceChildren(...[...found, ...wide].map(row));
    document.querySelector(".paths").replaceChildren(...(path ? [] : candidates.map(choice)));
    const several = candidates.length ? `${candidates.length} paths end in ${typed}. Choose one.` : "";
    document.querySelector(".tally").textContent = path ? tally(path, found) : several;
    const alike = paths.filter((each) => each.includes(typed)).slice(0, MOST_SUGGESTIONS);
    input.list.replaceChildren(...alike.map((each) => new Option(each)));
  }

  input.value = new URLSearchParams(location.search).get("path") ?? "";
  input.form.addEventListener("submit", (event) => event.preventDefault());
  input.addEventListener("input", () => {
    show();
    history.replaceState(null, "", `?${new URLSearchParams({ path: input.value })}`);
  });
  show();
};
