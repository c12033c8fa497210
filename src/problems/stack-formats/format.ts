export const FRAME_ORIGINS = ["application", "library", "runtime"] as const;
export const STACK_LANGUAGES = ["node", "python", "java", "go"] as const;

export interface StackFrame {
  /** The function's name, or `""` if it has none. */
  function: string;
  /** The path with forward slashes and no URL scheme, or `""` if the frame has no file. */
  file: string;
  line: number | null;
  origin: (typeof FRAME_ORIGINS)[number];
  /** The line of code, which only Python prints. */
  code?: string;
}

/** One exception of a chain. */
export interface StackSection {
  /** The first line of the exception's own text, such as `KeyError: 'A-1093'`, or `""`. */
  heading: string;
  /** The innermost frame comes first, in every language. */
  frames: StackFrame[];
  /** The exception before this one is a fault of the code that handled this one, which is therefore not its cause. */
  isContextOnly?: boolean;
}

export interface StackFormat {
  language: (typeof STACK_LANGUAGES)[number];
  /** Whether a line is a frame in this format and in no other. */
  isFrame(line: string): boolean;
  /** Returns the exception that was reported, followed by its causes. */
  parse(lines: string[]): StackSection[];
}

export const withForwardSlashes = (path: string): string => path.replaceAll("\\", "/");
