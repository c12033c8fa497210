/** Every value in the `data` or `stringData` of a Kubernetes Secret, whatever its name. */
import { MARGIN, NEWLINE, QUOTE } from "./escapes.ts";
import { endOf, matchAt, type Secret, type SecretRule } from "./rule.ts";
import { isPlaceholder } from "./value-shapes.ts";
import { readValue, secretOf } from "./values.ts";

const KIND = new RegExp(`(?<=(kind${QUOTE}?: ?${QUOTE}?))Secret(?!\\w)`, "y");
const BREAK = `(?:${NEWLINE}${MARGIN}| )?`;
const DATA = new RegExp(
  `(?:${NEWLINE}(?<margin>${MARGIN})(?:data|stringData):|${QUOTE}(?:data|stringData)${QUOTE}: ?(?=\\{))`,
  "g",
);
const YAML_ENTRY = new RegExp(`[^\\n"\\\\]{0,200}(?:\\\\{0,15}")?${NEWLINE}(${MARGIN})[\\w.-]{1,253}: {0,8}`, "y");
const JSON_ENTRY = new RegExp(`[{,]${BREAK}${QUOTE}[\\w.-]{1,253}${QUOTE}: ?(?=${QUOTE})`, "y");

/** The data may come before the kind, as kubectl prints it, or after it. These are the greatest distances. */
const [MAX_BEFORE, MAX_AFTER] = [65_536, 600];

export const KUBERNETES_SECRETS: SecretRule = {
  hints: ["Secret"],
  find(text, at) {
    const kind = matchAt(KIND, text, at)?.[1];
    if (kind === undefined) return undefined;
    // The search stays between the kinds of the neighbouring objects, so no text is read often.
    const own = at - kind.length;
    const start = Math.max(text.lastIndexOf("kind", own - 1), own - MAX_BEFORE, 0);
    const [ahead = ""] = text.slice(at, at + MAX_AFTER).split(/kind\W{1,9} ?[A-Z]|---/, 1);
    const found: Secret[] = [];
    let readUpTo = 0;
    for (const data of text.slice(start, at + ahead.length).matchAll(DATA)) {
      if (start + data.index < readUpTo) continue;
      const { secrets, end } = readEntries(text, start + endOf(data), data.groups?.margin);
      readUpTo = end;
      // Data before the kind belongs to this object only if nothing else lies between them.
      const isOwn = end > own || (own - end < 100 && !/[A-Za-z]{2}|---/.test(text.slice(end, own)));
      if (isOwn) for (const each of secrets) found.push(each);
    }
    return found;
  },
};

/** `margin` is that of the line `data:` in YAML. JSON has none. */
function readEntries(text: string, from: number, margin: string | undefined): { secrets: Secret[]; end: number } {
  const secrets: Secret[] = [];
  let end = from;
  for (;;) {
    const entry = matchAt(margin === undefined ? JSON_ENTRY : YAML_ENTRY, text, end);
    if (!entry || (margin !== undefined && (entry[1] as string).length <= margin.length + 1)) return { secrets, end };
    end = endOf(entry);
    const value = readValue(text, end, { delimiters: "" }, ({ text, after, endedBy, quote, end: valueEnd }) => {
      end = quote && endedBy !== "more" ? after : valueEnd;
      return !isPlaceholder(text) && !/^[\s,:\]}|>{]/.test(text);
    });
    if (!value) continue;
    secrets.push(secretOf(value, "key"));
    end = value.quote ? value.after : value.end;
  }
}
