// Porter's stemmer, as SQLite's full-text search has it. A test compares the two word by word.
window.adrlStem = (() => {
  "use strict";
  const pairs = (text) => text.trim().split(/\s+/).map((pair) => pair.split(":"));
  const DERIVED = pairs(`ational:ate tional:tion enci:ence anci:ance izer:ize logi:log bli:ble
    alli:al entli:ent eli:e ousli:ous ization:ize ation:ate ator:ate alism:al iveness:ive
    fulness:ful ousness:ous aliti:al iviti:ive biliti:ble`);
  const ADJECTIVES = pairs("icate:ic ative: alize:al iciti:ic ical:ic ful: ness:");
  const RESIDUES = pairs(`al: ance: ence: er: ic: able: ible: ant: ement: ment: ent: ion: ou: ism:
    ate: iti: ous: ive: ize:`);

  // "c" for each consonant and "v" for each vowel. A "y" is a vowel after a consonant.
  const shape = (stem) =>
    [...stem].reduce(
      (so, letter) => so + (/[aeiou]/.test(letter) || (letter === "y" && so.endsWith("c")) ? "v" : "c"),
      "",
    );
  const measure = (stem) => shape(stem).split("vc").length - 1;
  const endsShort = (stem) => shape(stem).endsWith("cvc") && !/[wxy]$/.test(stem);
  const hasVowel = (stem) => shape(stem).includes("v");

  function swapped(word, endings, allows) {
    const found = endings.find(([ending]) => word.length > ending.length && word.endsWith(ending));
    const stem = found && word.slice(0, -found[0].length);
    return found && allows(stem, found[0]) ? stem + found[1] : word;
  }

  function uninflected(word) {
    if (/.(sses|ies)$/.test(word)) word = word.slice(0, -2);
    else if (/[^s]s$/.test(word)) word = word.slice(0, -1);
    if (/.eed$/.test(word)) return measure(word.slice(0, -3)) ? word.slice(0, -1) : word;
    const stem = word.replace(/(?<=.)(ed|ing)$/, "");
    if (stem === word || !hasVowel(stem)) return word;
    if (/.(at|bl|iz)$/.test(stem)) return `${stem}e`;
    if (/([^aeioulsz])\1$/.test(stem)) return stem.slice(0, -1);
    return measure(stem) === 1 && endsShort(stem) ? `${stem}e` : stem;
  }

  return (word) => {
    if (word.length < 3 || word.length > 64) return word;
    word = uninflected(word);
    if (word.endsWith("y") && hasVowel(word.slice(0, -1))) word = `${word.slice(0, -1)}i`;
    word = swapped(word, DERIVED, measure);
    word = swapped(word, ADJECTIVES, measure);
    word = swapped(word, RESIDUES, (stem, ending) => measure(stem) > 1 && (ending !== "ion" || /[st]$/.test(stem)));
    const bare = word.slice(0, -1);
    if (word.endsWith("e") && (measure(bare) > 1 || (measure(bare) === 1 && !endsShort(bare)))) word = bare;
    return word.endsWith("ll") && measure(word.slice(0, -1)) > 1 ? word.slice(0, -1) : word;
  };
})();
