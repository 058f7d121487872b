// Finds groups by their numbers, or by the words of their rules and figures.
import { nodes, pathTo } from "./nodes.js";

const BY_NUMBER = /^(?:#|node|rule|leaf)\s*#?\s*(\d+)$/i;
const WORD = /-?\d[\d,]*(?:\.\d+)?(?!\p{L})|[\p{L}\p{M}\d]+|[<>=]+/gu;
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]/u;

const wordsOf = (text) => (text.toLowerCase().match(WORD) ?? []).map((word) => word.replaceAll(",", ""));

// A word may be left unfinished, but not a number. A script without spaces can match anywhere.
function isMatch(word, typed) {
  if (UNSPACED.test(typed)) return word.includes(typed);
  return /^\p{L}/u.test(typed) ? word.startsWith(typed) : word === typed;
}

function holds(text, typedWords) {
  const words = wordsOf(text);
  return typedWords.every((typed) => words.some((word) => isMatch(word, typed)));
}

function conditionsOf(row) {
  return [...row.querySelectorAll(".rule > span")].map((condition) => {
    const link = condition.querySelector("a");
    return (link ? document.querySelector(link.hash) : condition).textContent;
  });
}

// The number of an inner node finds the groups under it.
function withNumber(rows, number) {
  const below = nodes.filter((node) => pathTo(node).some((step) => step.id === number));
  const ids = new Set([number, ...below.map((node) => node.id)].map((id) => `row-${id}`));
  return rows.filter((row) => ids.has(row.id));
}

export const asksForNumber = (query) => BY_NUMBER.test(query);

// Words that some one condition holds together, such as a column and its level, mean that condition.
export function matching(rows, query) {
  if (asksForNumber(query)) return withNumber(rows, Number(query.match(BY_NUMBER)[1]));
  const typedWords = wordsOf(query);
  if (!typedWords.length) return rows.filter((row) => row.textContent.includes(query));
  const inOneCondition = rows.filter((row) => conditionsOf(row).some((text) => holds(text, typedWords)));
  if (typedWords.length > 1 && inOneCondition.length) return inOneCondition;
  return rows.filter((row) => {
    const cells = [...row.cells].map((cell) => cell.textContent);
    return holds([...cells, ...conditionsOf(row)].join(" "), typedWords);
  });
}
