/** The GenAI conventions, which is also how the spans of an unknown emitter are read. */
import { spanDialect } from "./dialect.ts";

export const genai = spanDialect({ name: "genai", matches: () => true });
