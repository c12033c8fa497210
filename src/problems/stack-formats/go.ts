/** A Go panic, `debug.Stack()`, and the `%+v` form of `pkg/errors`. A frame is a function's line and a file's line. */
import { type StackFormat, type StackFrame, type StackSection, withForwardSlashes } from "./format.ts";

const PLACE = /^\s+(\S.*\.(?:go|s)):(\d{1,9})(?: \+0x[0-9a-f]+)?(?: fp=.*)?$/;
const GOROUTINE = /^goroutine \d+ /;
const LIBRARY = /\/pkg\/mod\/|(?:^|\/)vendor\/|@v\d/;
/** A module's name need not have a dot, so the standard library is known by its top-level packages. */
const STANDARD_PACKAGES = new Set(
  `archive bufio bytes compress container context crypto database encoding errors fmt html internal io iter log maps
  math mime net os path reflect regexp runtime slices sort strconv strings sync syscall testing text time`.split(/\s+/),
);

export const go: StackFormat = {
  language: "go",
  isFrame: (line) => PLACE.test(line),
  parse(lines) {
    const section: StackSection = { heading: "", frames: [] };
    for (const [index, line] of lines.entries()) {
      if (GOROUTINE.test(line)) {
        // The first goroutine is the one that failed.
        if (section.frames.length > 0) break;
        continue;
      }
      const [, path, number] = PLACE.exec(line) ?? [];
      if (path === undefined) {
        if (section.frames.length === 0 && !PLACE.test(lines[index + 1] ?? "")) section.heading ||= line.trim();
        continue;
      }
      const frame = frameOf(lines[index - 1] ?? "", withForwardSlashes(path), Number(number));
      // The frames above a panic belong to the code that recovered from it, which is the same for every panic.
      if (frame.function === "panic" || frame.function === "runtime.gopanic") section.frames = [];
      else section.frames.push(frame);
    }
    return [section];
  },
};

function frameOf(call: string, file: string, line: number): StackFrame {
  const text = call.trim().replace(/^created by | in goroutine \d+$/g, "");
  const name = text.endsWith(")") ? text.slice(0, text.lastIndexOf("(")) : text;
  const isStandard = STANDARD_PACKAGES.has(/^\w+(?=\/|\.[^/]*$)/.exec(name)?.[0] ?? "");
  const origin = isStandard ? "runtime" : LIBRARY.test(file) ? "library" : "application";
  return { function: name, file, line, origin };
}
