/** What Python's `traceback` module prints, with chained exceptions and exception groups. */
import { type StackFormat, type StackFrame, type StackSection, withForwardSlashes } from "./format.ts";

const FRAME = /^File "([^"]*)", line (\d{1,9})(?:, in (.*))?$/;
const START = /^(?:Exception Group )?Traceback \(most recent call last\):$/;
const CHAIN = /^(?:(During handling) of the above exception|The above exception was the direct cause)/;
const GROUP_MEMBER = /^ *(?:\+-)?\+-+ \d+ -+$/;
const GROUP_MARGIN = /^ *[|+](?: |$)/;
const LIBRARY = /\/(?:site|dist)-packages\/|^\/var\/runtime\/|\.pyx$/;
const RUNTIME = /^<frozen |\/lib(?:64)?\/(?:python|pypy)\d[\d.t]{0,6}\/|\/c?python[\w.-]{0,50}\/Lib\//i;

export const python: StackFormat = {
  language: "python",
  isFrame: (line) => FRAME.test(line.replace(GROUP_MARGIN, "").trim()),
  parse(lines) {
    const sections: StackSection[] = [];
    let section: StackSection | undefined;
    // Python prints a cause before its exception, but the members of a group after the group.
    let memberPosition = 0;
    const handled = new Set<StackSection | undefined>();
    for (const raw of lines) {
      const line = raw.replace(GROUP_MARGIN, "");
      const text = line.trim();
      if (GROUP_MEMBER.test(raw)) {
        [section, memberPosition] = [undefined, sections.length];
      } else if (CHAIN.test(text)) {
        if (CHAIN.exec(text)?.[1]) handled.add(section);
        section = undefined;
        if (line === raw) memberPosition = 0;
      } else if (text !== "" && !section?.heading && !text.startsWith("[cut: ")) {
        if (!section) {
          section = { heading: "", frames: [] };
          sections.splice(memberPosition, 0, section);
        }
        readLine(section, line, text);
      } else if (section?.frames.length === 0 && START.test(text)) {
        // A logger's own message came before the traceback.
        section.heading = "";
      }
    }
    for (const { frames } of sections) frames.reverse();
    // A handler that ends in `raise` wraps the exception that it caught, with or without `from`.
    return sections.map((each, index) =>
      handled.has(each) && !isRaisedByApplication(sections[index - 1]) ? { ...each, isContextOnly: true } : each,
    );
  },
};

function isRaisedByApplication(section: StackSection | undefined): boolean {
  const frame = section?.frames[0];
  return frame?.origin === "application" && /^raise\b/.test(frame.code ?? "");
}

function readLine(section: StackSection, line: string, text: string): void {
  const [, path, number, name = ""] = FRAME.exec(text) ?? [];
  const last = section.frames.at(-1);
  if (path !== undefined) section.frames.push(frameOf(withForwardSlashes(path), Number(number), name));
  else if (!line.startsWith(" ") && !START.test(text)) section.heading = text;
  else if (last && line.startsWith("    ") && !/^[~^]+$/.test(text)) last.code ??= text;
}

function frameOf(file: string, line: number, name: string): StackFrame {
  const origin = LIBRARY.test(file) ? "library" : RUNTIME.test(file) ? "runtime" : "application";
  return { function: name, file, line, origin };
}
