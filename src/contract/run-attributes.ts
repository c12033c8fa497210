/** The limits of `runs.attributes`. Lengths are in UTF-16 code units. */
export const MAX_RUN_ATTRIBUTES = 64;
export const MAX_KEY_LENGTH = 128;
export const MAX_VALUE_LENGTH = 256;
