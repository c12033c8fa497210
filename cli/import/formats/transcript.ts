import { z } from "zod";
import { parseFileValue } from "../../../src/input/file-values.ts";
import { validationMessage } from "../../../src/input/validation.ts";
import { recordsOfTranscript, transcriptSchema } from "../../../src/transcripts/transcript.ts";
import type { Format } from "./format.ts";

export const transcript: Format = {
  read(value) {
    if (!("messages" in value)) return undefined;
    try {
      return { isTranscript: true, records: recordsOfTranscript(parseFileValue(transcriptSchema, value), Date.now()) };
    } catch (error) {
      throw error instanceof z.ZodError ? new Error(validationMessage(error)) : error;
    }
  },
};
