/** What Google's two APIs have in common. */
import type { Usage } from "./reply.ts";

/** `generateContent` writes the modality in capitals and the count as `tokenCount`. */
export type ByModality = { modality?: string; tokenCount?: number; tokens?: number }[] | undefined;

function tokensOf(counts: ByModality, wanted: string): number | undefined {
  const found = counts?.find(({ modality }) => modality?.toLowerCase() === wanted);
  return (found?.tokenCount ?? found?.tokens) || undefined;
}

export const mediaUsage = (input: ByModality, cached: ByModality, output: ByModality): Usage => ({
  audioInput: tokensOf(input, "audio"),
  audioCacheRead: tokensOf(cached, "audio"),
  audioOutput: tokensOf(output, "audio"),
  imageInput: tokensOf(input, "image"),
  imageCacheRead: tokensOf(cached, "image"),
  imageOutput: tokensOf(output, "image"),
  videoInput: tokensOf(input, "video"),
  videoOutput: tokensOf(output, "video"),
});
