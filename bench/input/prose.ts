import { Random } from "./random.ts";

const COMMON = `the to you and a of I your for is that can it with in this be will please have on or would if not order
  account like help my need are we it’s one from new details change first any before after confirm number each`;
const SYLLABLES = "ba ce con de di er fa gen in la lo ma ment ne or pa per ra re si sta ta ter tion un ve".split(" ");

const wordRandom = new Random(0);
const inventWord = () => Array.from({ length: wordRandom.between(2, 3) }, () => wordRandom.pick(SYLLABLES)).join("");

export const NOUNS = Array.from({ length: 1500 }, inventWord);
const WORDS = [...COMMON.split(/\s+/), ...NOUNS];

/** Sentences of about this many characters, with the word frequencies of a language and no meaning. */
export function prose(random: Random, characters: number): string {
  let text = "";
  while (text.length < characters) {
    const sentence = Array.from({ length: random.between(5, 16) }, () => random.pickCommon(WORDS)).join(" ");
    text += `${sentence.charAt(0).toUpperCase()}${sentence.slice(1)}.${random.chance(0.25) ? "\n\n" : " "}`;
  }
  return text.trimEnd();
}
