/** V8's `error.stack`, and what `util.inspect` and logging libraries make of an error with causes. */
import { type StackFormat, type StackFrame, type StackSection, withForwardSlashes } from "./format.ts";

const CAUSE = /^(?:\[cause\]:|caused by:|From previous event:) ?/i;
const NO_FILE = /^(?:<anonymous>|native|index \d+|unknown location)$/;
const RUNTIME = /^(?:node:|internal\/|bun:|ext:|wasm:|<anonymous>$|[a-z_]+\.js$)/;
const LIBRARY = /(?:^|\/)(?:node_modules|\.yarn|vendor-chunks)\/|^\/var\/runtime\//;

export const node: StackFormat = {
  language: "node",
  isFrame: (line) => frameOf(line.trim()) !== undefined,
  parse(lines) {
    let section: StackSection = { heading: "", frames: [] };
    const sections = [section];
    for (const line of lines.map((each) => each.trim())) {
      const frame = frameOf(line);
      if (frame) section.frames.push(frame);
      // The members of an AggregateError follow each other with no keyword.
      else if (CAUSE.test(line) || (section.frames.length > 0 && /^[\w$]*Error(?: \[\w+\])?(?::|$)/.test(line))) {
        section = { heading: line.replace(CAUSE, ""), frames: [] };
        sections.push(section);
      } else if (section.frames.length === 0) section.heading ||= line;
    }
    return sections;
  },
};

function frameOf(line: string): StackFrame | undefined {
  if (!line.startsWith("at ")) return undefined;
  // `util.inspect` opens the list of an error's properties at the end of its last frame.
  const text = line.replace(/^at (?:async )?/, "").replace(/(?: \{|,)$/, "");
  // A path may have parentheses of its own, as in `Program Files (x86)`, so the first one ends the name.
  const open = text.endsWith(")") ? text.indexOf(" (") : -1;
  const name = text.slice(0, Math.max(open, 0)).replace(/ \[as [^[\]]*\]$/, "");
  const place = open === -1 ? text : text.slice(open + 2, -1);
  if (NO_FILE.test(place)) return { function: name, file: "", line: null, origin: "runtime" };

  const position = /:(\d{1,9})(?::\d{1,9})?$/.exec(place);
  if (!position) return undefined;
  const file = place.startsWith("eval at ") ? "<anonymous>" : pathOf(place.slice(0, position.index));
  // This keeps out a line of the message such as "at 10:30".
  if (!/[./<]|^node:/.test(file)) return undefined;
  const origin = RUNTIME.test(file) ? "runtime" : LIBRARY.test(file) ? "library" : "application";
  return { function: name, file, line: Number(position[1]), origin };
}

function pathOf(place: string): string {
  const scheme = /^(?:file:\/\/(?:\/(?=[A-Za-z]:))?|webpack(?:-internal)?:\/\/\/?)/.exec(place)?.[0];
  if (!scheme) return withForwardSlashes(place);
  // Loaders and test runners add a query that changes with each start.
  const [path = ""] = place.slice(scheme.length).split("?");
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}
