// Search and filters for the list and the timeline. Their state lives in the address.
(() => {
  "use strict";
  const form = document.querySelector(".filters");
  const search = form.elements.q;
  const tally = document.querySelector(".tally [role=status]");
  const clear = document.querySelector(".clear");
  const ranked = document.querySelector("[data-ranked]");
  const FILLER = new Set(
    "a an and are did do does for how in is it of on or our the to was we what when which why".split(" "),
  );
  const EXCERPTS = 60;

  const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").normalize().toLowerCase();
  const quoted = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const items = [...document.querySelectorAll("[data-record]")].map((element) => {
    const tags = JSON.parse(element.dataset.tags);
    const names = [...element.querySelectorAll("h2, h3, .line .id")].map((e) => e.textContent);
    const summary = element.querySelector(".summary");
    return {
      element,
      tags,
      summary,
      original: summary ? [...summary.childNodes] : [],
      url: element.dataset.record,
      status: element.dataset.status,
      head: fold([...names, ...tags].join(" ")),
      text: "",
      body: "",
    };
  });
  const total = new Set(items.map((item) => item.url)).size;
  let wasRanked = false;

  // A word matches where a word starts, except in scripts that put no space between words.
  function termsOf(query) {
    const parts = fold(query).match(/"[^"]+"|[^\s"]+/g) ?? [];
    const words = parts.map((part) => part.replace(/^["(']+|[")'?!,.:;]+$/g, "")).filter(Boolean);
    const telling = words.filter((word) => !FILLER.has(word));
    return (telling.length ? telling : words).map((word) => {
      if (/^\d+$/.test(word)) return new RegExp(`\\b0*${word}`, "g");
      return new RegExp((/^\w/.test(word) ? "(?<![a-z0-9])" : "") + quoted(word), "g");
    });
  }

  function score(item, terms) {
    const points = terms.map((term) => {
      const mentions = item.body.match(term)?.length ?? 0;
      return (item.head.search(term) < 0 ? 0 : 8) + Math.log2(1 + mentions);
    });
    return { item, found: points.filter(Boolean).length, points: points.reduce((a, b) => a + b, 0) };
  }

  function excerpt(item, terms) {
    const places = terms.map((term) => item.body.search(term)).filter((at) => at >= 0);
    if (!places.length) return item.original;
    // Folding seldom changes the length; where it does, positions hold only in the folded text.
    const text = item.text.length === item.body.length ? item.text : item.body;
    const start = places[0] > 60 ? Math.min(text.indexOf(" ", places[0] - 60) + 1, places[0]) : 0;
    const from = Math.max(start, places[0] - 60);
    const pattern = new RegExp(terms.map((term) => term.source).join("|"), "g");
    const nodes = [from ? "… " : ""];
    let at = from;
    for (const match of item.body.slice(from, from + 240).matchAll(pattern)) {
      const mark = document.createElement("mark");
      nodes.push(text.slice(at, from + match.index), mark);
      at = from + match.index + match[0].length;
      mark.textContent = text.slice(from + match.index, at);
    }
    return [...nodes, text.slice(at, from + 240), from + 240 < text.length ? " …" : ""];
  }

  function apply() {
    const chosen = new FormData(form);
    const [statuses, tags] = [chosen.getAll("status"), chosen.getAll("tag")];
    const terms = termsOf(search.value);
    const scored = items
      .filter((item) => !statuses.length || statuses.includes(item.status))
      .filter((item) => tags.every((tag) => item.tags.includes(tag)))
      .map((item) => score(item, terms));
    const complete = scored.filter((hit) => hit.found === terms.length);
    const hits = complete.length ? complete : scored.filter((hit) => hit.found);
    hits.sort((a, b) => b.found - a.found || b.points - a.points);
    show(hits.map((hit) => hit.item), terms);

    const count = new Set(hits.map((hit) => hit.item.url)).size;
    const isFiltered = terms.length + statuses.length + tags.length > 0;
    const all = `${total.toLocaleString("en")} record${total === 1 ? "" : "s"}`;
    const partly = complete.length ? "" : ", with some of the words";
    const some = count ? `${count.toLocaleString("en")} of ${all}${partly}` : "No record matches";
    tally.textContent = isFiltered ? some : all;
    clear.hidden = !isFiltered;
  }

  function show(shown, terms) {
    const visible = new Set(shown);
    for (const item of items) item.element.hidden = !visible.has(item);
    for (const month of document.querySelectorAll(".month")) {
      month.hidden = !month.querySelector("li:not([hidden])");
    }
    if (!ranked || !(terms.length || wasRanked)) return;
    wasRanked = terms.length > 0;
    (wasRanked ? shown : items).forEach((item, place) => {
      item.summary.replaceChildren(...(place < EXCERPTS ? excerpt(item, terms) : item.original));
      ranked.append(item.element);
    });
  }

  function update() {
    apply();
    const state = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const address = new URL(location.href);
    address.search = state;
    history.replaceState(null, "", address);
  }

  function moveFocus(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    const stops = [search, ...document.querySelectorAll("[data-record]:not([hidden]) :is(h2, h3) a")];
    const at = stops.indexOf(event.target);
    if (at < 0) return;
    event.preventDefault();
    stops[at + step]?.focus();
  }

  // Called by words.js: a page opened from disk may load a script, but may not fetch data.
  window.adrlSearch = (texts) => {
    for (const item of items) {
      item.text = texts[item.url] ?? "";
      item.body = fold(item.text);
    }
    apply();
  };

  const asked = new URLSearchParams(location.search);
  search.value = asked.get("q") ?? "";
  for (const box of form.querySelectorAll("[type=checkbox]")) {
    box.checked = asked.getAll(box.name).includes(box.value);
  }
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    document.querySelector("[data-record]:not([hidden]) :is(h2, h3) a")?.focus();
  });
  clear.addEventListener("click", () => {
    form.reset();
    update();
    search.focus();
  });
  addEventListener("keydown", moveFocus);
  addEventListener("pageshow", apply);
  apply();
})();
