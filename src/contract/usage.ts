/** What a model call used, in the terms that the SDK and the collector share. */

/**
 * Input includes cache reads and writes, writes include the one-hour ones, and output includes reasoning. The audio,
 * image and video counts are parts of the input, the cache reads and the output, and the rest of each is text.
 */
export interface TokenUsage {
  input?: number;
  cacheRead?: number;
  cacheWrite?: number;
  cacheWriteHour?: number;
  output?: number;
  reasoning?: number;
  /** This includes `audioCacheRead`, as `imageInput` includes `imageCacheRead`. */
  audioInput?: number;
  audioCacheRead?: number;
  audioOutput?: number;
  imageInput?: number;
  imageCacheRead?: number;
  imageOutput?: number;
  videoInput?: number;
  videoOutput?: number;
}

export const MEDIA_COUNTS = [
  "audioInput",
  "audioCacheRead",
  "audioOutput",
  "imageInput",
  "imageCacheRead",
  "imageOutput",
  "videoInput",
  "videoOutput",
] as const satisfies (keyof TokenUsage)[];

/**
 * How often the provider ran each of its own tools that it charges for, beyond the tokens. `web_search` and
 * `file_search` have list prices. Any other name, such as `code_interpreter` or `image_generation`, has none.
 */
export type HostedToolUses = Record<string, number>;
