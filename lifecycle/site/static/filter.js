// The search box and filters of the list and the timeline. Their state lives in the address.
(() => {
  "use strict";
  const form = document.querySelector(".filters");
  const search = form.elements.q;
  const tally = document.querySelector(".tally [role=status]");
  const clear = document.querySelector(".clear");
  const ranked = document.querySelector("[data-ranked]");
  const RESULTS = "[data-record]:not([hidden]) :is(h2, h3) a";
  const FACETS = ["status", "component", "tag"];
  const EXCERPTS = 60;
  const FAILED = "The search data could not be loaded. Reload the page, or clear the question and use the filters.";

  const items = [...document.querySelectorAll("[data-record]")].map((element) => {
    const summary = element.querySelector(".summary");
    return {
      element,
      summary,
      original: summary ? [...summary.childNodes] : [],
      url: element.dataset.record,
      facets: JSON.parse(element.dataset.facets),
      // Epics are listed only as answers to a question.
      isEpic: "epic" in element.dataset,
    };
  });
  const countOf = (some) => new Set(some.map((item) => item.url)).size;
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  const total = countOf(items.filter((item) => !item.isEpic));
  let data, ask;
  let wasRanked = false;
  let hasFailed = false;

  // The page's answer, with the question's words marked.
  function excerpt(item, { excerptOf, isAsked }) {
    const text = excerptOf(item.url);
    const marked = (part) => (isAsked(part) ? Object.assign(document.createElement("mark"), { textContent: part }) : part);
    return text ? text.split(/([\p{L}\p{N}\p{M}]+)/u).map(marked) : item.original;
  }

  function answers(question) {
    if (!question) return { found: items.filter((item) => !item.isEpic) };
    if (!data) return { found: [] };
    ask ??= adrlIndex(data);
    const answer = ask(question);
    const place = new Map(answer.urls.map((url, at) => [url, at]));
    const found = items.filter((item) => place.has(item.url));
    return { found: found.sort((a, b) => place.get(a.url) - place.get(b.url)), answer };
  }

  function apply() {
    const question = search.value.trim();
    const chosen = new FormData(form);
    // Any of the values ticked within a group, and every group that has some ticked.
    const passes = (item, facet) => !chosen.has(facet) || chosen.getAll(facet).some((value) => item.facets[facet].includes(value));
    const { found, answer } = answers(question);
    const shown = found.filter((item) => FACETS.every((facet) => passes(item, facet)));
    for (const facet of FACETS) {
      recount(facet, found.filter((item) => FACETS.every((other) => other === facet || passes(item, other))));
    }
    show(shown, answer);

    const epics = shown.filter((item) => item.isEpic).length;
    const count = countOf(shown) - epics;
    const isFiltered = question || FACETS.some((facet) => chosen.has(facet));
    const some = `${count.toLocaleString("en")} of ${counted(total, "record")}${epics ? `, and ${counted(epics, "epic")}` : ""}`;
    tally.textContent = !isFiltered ? counted(total, "record") : shown.length ? some : "No record matches";
    if (question && !data) tally.textContent = hasFailed ? FAILED : "Loading the search data…";
    clear.hidden = !isFiltered;
  }

  function recount(facet, candidates) {
    const counts = new Map();
    for (const item of new Map(candidates.map((each) => [each.url, each])).values()) {
      for (const value of item.facets[facet]) counts.set(value, (counts.get(value) ?? 0) + 1);
    }
    for (const box of form.querySelectorAll(`[name=${facet}]`)) {
      box.parentElement.querySelector("small").textContent = counts.get(box.value) ?? 0;
    }
  }

  function show(shown, answer) {
    const visible = new Set(shown);
    for (const item of items) item.element.hidden = !visible.has(item);
    for (const month of document.querySelectorAll(".month")) {
      month.hidden = !month.querySelector("li:not([hidden])");
      document.querySelector(`.months [href="#${month.id}"]`).hidden = month.hidden;
    }
    if (!ranked || !(answer || wasRanked)) return;
    wasRanked = Boolean(answer);
    const focused = document.activeElement;
    (wasRanked ? shown : items).forEach((item, place) => {
      item.summary.replaceChildren(...(wasRanked && place < EXCERPTS ? excerpt(item, answer) : item.original));
      ranked.append(item.element);
    });
    focused?.focus({ preventScroll: true });
  }

  function update() {
    apply();
    const address = new URL(location.href);
    address.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", address);
  }

  function moveFocus(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
    const stops = [search, ...document.querySelectorAll(RESULTS)];
    // With nothing focused, as after Back or a search from another page, start from the box.
    const isAdrift = step > 0 && (event.target === document.body || form.contains(event.target));
    const at = isAdrift ? 0 : stops.indexOf(event.target);
    if (at < 0) return;
    event.preventDefault();
    stops[at + step]?.focus();
  }

  // A value in the address that no record has gets a box too, so that it shows and can be unticked.
  function boxFor(facet, value) {
    const boxes = [...form.querySelectorAll(`[name=${facet}]`)];
    const known = boxes.find((box) => box.value.toLowerCase() === value.toLowerCase());
    if (known) return known;
    const label = document.querySelector("#adrl-box").content.firstElementChild.cloneNode(true);
    const group = form.querySelector(`[data-facet=${facet}]`);
    label.querySelector("span").textContent = value;
    group.append(label);
    group.hidden = false;
    return Object.assign(label.firstElementChild, { name: facet, value });
  }

  window.adrlSearch = (loaded) => {
    data = loaded;
    apply();
  };

  const asked = new URLSearchParams(location.search);
  search.value = asked.get("q") ?? "";
  for (const facet of FACETS) {
    for (const value of asked.getAll(facet).filter(Boolean)) boxFor(facet, value).checked = true;
  }
  // A long list of tags scrolls, so those that are on go to its start.
  for (const group of form.querySelectorAll(".tag-list")) {
    group.querySelector("legend").after(...[...group.querySelectorAll(":checked")].map((box) => box.parentElement));
  }
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    document.querySelector(RESULTS)?.focus();
  });
  clear.addEventListener("click", () => {
    form.reset();
    update();
    search.focus();
  });
  addEventListener("keydown", moveFocus);
  addEventListener("pageshow", apply);
  // By now words.js has either given its data or failed to.
  addEventListener("load", () => {
    hasFailed = !data;
    apply();
  });
  apply();
})();
