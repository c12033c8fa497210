import { describeLabel } from "../../src/judge/labels.ts";
import { HIDDEN } from "../../src/output/hidden-content.ts";
import { TextWithCode } from "./text.tsx";

/** A finding's message can quote content. Where it is hidden, the label's general meaning takes its place. */
export const FindingMessage = ({ label, message }: { label: string; message: string }) => (
  <TextWithCode text={message === HIDDEN ? (describeLabel(label)?.meaning ?? HIDDEN) : message} />
);
