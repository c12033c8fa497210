/** A regular expression whose whole match is masked: a kind of personal data, or one of the operator's own. */
export interface MaskPattern {
  name: string;
  /** It must be global. */
  pattern: RegExp;
  /** Every match contains this, so a plain search can rule out most text. */
  hint?: string;
}

export function maskPatterns(text: string, patterns: readonly MaskPattern[]): string {
  let masked = text;
  for (const { name, pattern, hint = "" } of patterns) {
    if (masked.includes(hint)) masked = masked.replace(pattern, `[masked:${name}]`);
  }
  return masked;
}
