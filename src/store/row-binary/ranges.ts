/** Numbers are clamped to their column's range, so that no value can fail an insert. */

/** The end of DateTime64's range at nanosecond precision, in 2262. */
const LAST_NANOSECOND = 2n ** 63n - 1n;
const LAST_MICROSECOND = Number(LAST_NANOSECOND / 1000n);

const clamp = (value: number, most: number): number => Math.min(Math.max(Math.round(value), 0), most) || 0;

export const asUInt8 = (value: number): number => clamp(value, 255);
export const asUInt32 = (value: number): number => clamp(value, 2 ** 32 - 1);
export const asUInt64 = (value: number): number => clamp(value, Number.MAX_SAFE_INTEGER);
export const asMicroseconds = (ms: number): number => clamp(ms * 1000, LAST_MICROSECOND);
export const asNanoseconds = (ns: bigint): bigint => (ns > LAST_NANOSECOND ? LAST_NANOSECOND : ns);
