import { asArray, asObject, parseIfJson } from "./json.ts";

/** The text of a retriever's documents in LangChain's shape. Any other output is returned as it is. */
export function documentsText(output: string): string {
  const value = parseIfJson(output);
  const texts = asArray(asObject(value).documents ?? asObject(value).output ?? value)
    .map(asObject)
    .map((document) => document.page_content ?? document.pageContent);
  return texts.length > 0 && texts.every((text) => typeof text === "string") ? texts.join("\n\n") : output;
}
