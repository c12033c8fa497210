/** Describes a run's steps in the same way on a page and in a terminal. */

interface Spoken {
  kind: string;
  span_id: string;
  content: { reply?: { name?: string } | null } | null;
}

/** The name that a transcript gives to the speaker of a reply. It tells more than the model, which all speakers share. */
export const speakerOf = ({ kind, span_id, content }: Spoken): string | undefined =>
  kind === "model" && span_id === "" ? content?.reply?.name : undefined;
