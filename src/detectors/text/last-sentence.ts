/** The text after the last line break or the last end of a sentence. */
export const lastSentence = (text: string): string => text.split(/\n|(?<=[.!?]) /).at(-1) ?? "";
