// Ranks pages for a question, as lifecycle/search ranks records.
window.adrlIndex = (data) => {
  "use strict";
  const { rules, pages } = data;
  const { weights } = rules;
  const STOP = new Set(rules.stopWords);
  const ASKING = new Set(rules.askingWords);
  const ACCENTS = new RegExp(rules.accents, "gu");
  const UNSPACED = new RegExp(rules.unspaced, "gu");
  const WORD = /[\p{L}\p{N}\p{M}\p{Co}]+/gu;
  const HUMP = /(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/;
  const NAMED = /(?:(?<![\w:])([\w./-]+):(?:adr[-_ #]{0,2})?|\badr[-_ #]{0,2}|^\s*#?(?=\d+\s*$))(\d{1,12})\b/gi;
  const SENTENCE = /.{1,320}?(?:[.!?](?= )|[。！？]|$)|.{1,320} |.{1,320}/gu;
  const MOST_CHARS_READ = 100000;
  const MOST_TERMS = 32;
  // BM25's constants, as SQLite has them.
  const [K1, B] = [1.2, 0.75];

  const stems = new Map();
  const stem = (word) => stems.get(word) ?? stems.set(word, adrlStem(word)).get(word);
  const inPairs = (run) => ` ${[...run].map((letter, at, all) => letter + (all[at + 1] ?? "")).join(" ")} `;
  const isUnspaced = (word) => word.search(UNSPACED) === 0;
  const isLong = (word) => word.length >= 4 && !/\d/.test(word);

  function split(text) {
    let plain = text.toLowerCase();
    if (/[^\0-\x7f]/.test(text)) {
      plain = text.normalize("NFKD").toLowerCase().replaceAll("ß", "ss").replace(ACCENTS, "").normalize();
      plain = plain.replace(/[^\0-\x7f]/gu, (letter) => rules.plainLetters[letter] ?? letter).replace(UNSPACED, inPairs);
    }
    return plain.replace(/(?<=[a-z])\+\+/g, "plusplus ").replace(/(?<=\b[a-z])#(?![a-z])/g, "sharp ").match(WORD) ?? [];
  }

  // Stems between spaces, so that a word, a phrase and a prefix are each found as a substring.
  function field(text) {
    const names = new Set(text.match(/\b[A-Za-z0-9]+[A-Z][A-Za-z0-9]*/g));
    const parts = [...names].map((name) => name.split(HUMP)).filter((each) => each.length > 1);
    const words = [...split(text), ...split(parts.flat().join(" "))].map(stem);
    return { text: ` ${words.join(" ")} `, size: words.length };
  }

  const documents = Object.entries(pages).map(([url, page]) => {
    const parts = Object.keys(rules.bonuses).map((part) => [part, field(page.gist[part])]);
    const body = field(`${page.gist.title} ${page.text} ${page.aside}`);
    const all = [body, ...parts.map(([, each]) => each)];
    const gist = Object.fromEntries(parts.map(([part, each]) => [part, each.text]));
    const size = all.reduce((sum, each) => sum + each.size, 0);
    return { url, page, gist, body: body.text, all: all.map((each) => each.text).join(""), size };
  });
  const meanSize = documents.reduce((sum, each) => sum + each.size, 0) / documents.length || 1;

  // A term weighted by its rarity, or none if no page holds it.
  function phrase(words, trust = 1, isPrefix = false) {
    const needle = ` ${split(words).slice(0, isUnspaced(words) ? 1 : undefined).map(stem).join(" ")}${isPrefix ? "" : " "}`;
    const holders = documents.filter((each) => each.all.includes(needle));
    const rarity = Math.log(1 + (documents.length - holders.length + 0.5) / (holders.length + 0.5));
    return holders.length ? [{ needle, holders, weight: trust * rarity }] : [];
  }

  function withLonger(word, start) {
    const [exact] = phrase(word);
    const [longer] = start ? phrase(start, weights.guess, true) : [];
    if (!exact || !longer || longer.holders.length <= exact.holders.length) return [exact ?? longer].filter(Boolean);
    return [{ ...exact, weight: exact.weight * (1 - weights.guess) }, longer];
  }

  // For scripts that the stemmer cannot help with: the longest beginning that finds the most.
  function inAnyForm(word) {
    const shortest = Math.max(3, word.length - 3, Math.ceil((word.length * 3) / 5));
    const found = (start) => phrase(start, 1, true)[0]?.holders.length ?? 0;
    let best = word;
    for (let size = word.length - 1; size >= shortest; size--) {
      if (found(word.slice(0, size)) > found(best)) best = word.slice(0, size);
    }
    return withLonger(word, best);
  }

  function synonyms(word) {
    const respelled = ([british, american]) => [word.replace(british, american), word.replace(american, british)];
    const spellings = [word, ...(word.length > 5 ? rules.british.flatMap(respelled) : [])];
    const forms = spellings.flatMap((each) => (each.length > 2 ? [each, each.replace(/s$/, "")] : [each]));
    const alike = rules.synonyms.filter((group) => forms.some((form) => group.includes(form))).flat();
    return [...new Set([...alike, ...spellings])].filter((other) => ![word, word.replace(/s$/, "")].includes(other));
  }

  // A stem that differs from the word by one slip of the hand.
  function nearest(word) {
    const wanted = stem(word);
    const slips = (a, b) => {
      const at = [...a].findIndex((letter, place) => letter !== b[place]);
      const [restA, restB] = at < 0 ? ["", b.slice(a.length)] : [a.slice(at), b.slice(at)];
      const swapped = restA[1] + restA[0] + restA.slice(2);
      return [restA, restA.slice(1)].includes(restB.slice(1)) || [restA.slice(1), swapped].includes(restB);
    };
    const known = documents.flatMap((each) => each.body.match(new RegExp(`(?<= )${word.slice(0, 2)}\\S{3,}`, "g")) ?? []);
    return [...new Set(known)].find((other) => slips(other, wanted) || slips(other, word));
  }

  function termsFor(word) {
    if (isUnspaced(word)) return phrase(word, 1, word.length < 2);
    const found = word.length > 2 && word[0] > rules.lastLatin ? inAnyForm(word) : withLonger(word, isLong(word) && word);
    // A rare synonym of a common word says no more than the word does.
    const most = found.reduce((sum, term) => sum + term.weight, 0) * weights.synonym || Infinity;
    for (const term of synonyms(word).flatMap((other) => phrase(other, weights.synonym))) {
      found.push({ ...term, weight: Math.min(term.weight, most) });
    }
    if (found.length) return found;
    // While a short word is still being typed, or for a misspelt one.
    const guess = isLong(word) ? nearest(word) : word.length > 1 && word;
    return guess ? phrase(guess, weights.guess, true) : [];
  }

  function termsOf(question) {
    const all = split(question).slice(0, 200);
    const said = all.filter((word, at) => !(isUnspaced(word) && all[at - 1]?.slice(1) === word));
    const unstopped = said.filter((word) => !STOP.has(word));
    const telling = new Set(unstopped.length ? unstopped : said);
    const words = [...telling].slice(0, MOST_TERMS).flatMap(termsFor);
    const phrases = [];
    const pairs = said.slice(1).map((second, at) => [said[at], second]).filter((pair) => pair.every((w) => telling.has(w)));
    for (const pair of new Set(pairs.filter(([first]) => !isUnspaced(first)).map((each) => each.join(" ")))) {
      phrases.push(...phrase(pair, weights.pair));
      words.push(...phrase(pair.replace(" ", ""), weights.guess));
    }
    for (const [, quoted] of question.matchAll(/["“]([^"“”]+)["”]/g)) phrases.push(...phrase(quoted, weights.quote));
    for (const word of new Set(said)) {
      if (ASKING.has(word) && !telling.has(word)) phrases.push(...phrase(word, weights.asking));
    }
    return { words: words.sort((a, b) => b.weight - a.weight).slice(0, MOST_TERMS), phrases };
  }

  function points(document, { needle, weight }) {
    let count = 0;
    for (let at = -1; (at = document.body.indexOf(needle, at + 1)) >= 0; ) count++;
    const inBody = count / (count + K1 * (1 - B + (B * document.size) / meanSize));
    const bonuses = Object.entries(rules.bonuses).filter(([part]) => document.gist[part].includes(needle));
    return weight * bonuses.reduce((sum, [, bonus]) => sum + bonus, inBody);
  }

  // The pages that the question calls by id, as in "ADR-4", "web:4" or a team's own "SEC-4".
  function named(question) {
    const asked = [...question.matchAll(NAMED)];
    const words = question.toLowerCase().split(/[\s,?]+/);
    const isAsked = ({ id, number }) =>
      words.includes(id.toLowerCase()) ||
      asked.some(([, folder, digits]) => Number(digits) === number && (!folder || id.startsWith(`${folder}:`)));
    return documents.filter((each) => isAsked(each.page));
  }

  // Gives the addresses of the matching pages, best first, their excerpts, and a test for the words to mark.
  return (question) => {
    const first = named(question);
    const { words, phrases } = termsOf(first.length ? question.replace(NAMED, " ") : question);
    const scores = new Map(words.flatMap((term) => term.holders).map((each) => [each, 0]));
    for (const term of [...words, ...phrases]) {
      for (const each of term.holders) {
        if (scores.has(each)) scores.set(each, scores.get(each) + points(each, term) * (rules.statusPrior[each.page.status] ?? 1));
      }
    }
    const ranked = [...scores.keys()].sort((a, b) => scores.get(b) - scores.get(a));
    // What is in force comes before the record that it replaced, even if only that one matches.
    const urls = [...first.map((each) => each.url), ...ranked.flatMap((each) => [...each.page.heirs, each.url])];
    const weigh = (stemmed) => words.reduce((sum, term) => sum + term.weight * stemmed.includes(term.needle), 0);
    return {
      urls: [...new Set(urls)],
      isAsked: (word) => weigh(field(word).text) > 0,
      // The record's reason, unless a sentence holds more of the question than what it decides does.
      excerptOf: (url) => {
        const { gist, page } = documents.find((each) => each.url === url);
        let [best, toBeat] = [page.gist.excerpt, weigh(gist.title + gist.choice + gist.decision)];
        for (const sentence of page.text.slice(0, MOST_CHARS_READ).match(SENTENCE) ?? []) {
          const worth = weigh(field(sentence).text);
          if (worth > toBeat) [best, toBeat] = [sentence.trim(), worth];
        }
        return best;
      },
    };
  };
};
