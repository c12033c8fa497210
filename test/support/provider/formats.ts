import { anthropic } from "./anthropic.ts";
import { converse } from "./converse.ts";
import { gemini } from "./gemini.ts";
import { interactions } from "./interactions.ts";
import { chat, embeddings, responses } from "./openai.ts";

/** The first whose path matches answers. Chat matches any. */
export const FORMATS = [interactions, responses, embeddings, anthropic, gemini, converse, chat];
