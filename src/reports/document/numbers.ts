/** Formats numbers for reports. Null is written as "unknown", and a share is never rounded to 0% or to 100%. */

export const count = (value: number): string => Math.round(value).toLocaleString("en");

export const plural = (value: number, noun: string): string =>
  `${count(value)} ${noun}${Math.round(value) === 1 ? "" : "s"}`;

export function percent(share: number | null): string {
  if (share === null) return "unknown";
  if (share > 1e-12 && share < 0.0005) return "<0.1%";
  const shown = share < 1 - 1e-12 ? Math.min(share, 0.999) : share;
  return `${(100 * shown).toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 })}%`;
}

export function dollars(usd: number | null): string {
  if (usd === null) return "unknown";
  const digits = usd > 0 && usd < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 };
  const [whole, cents = ""] = usd.toLocaleString("en", digits).split(".");
  return `$${whole}.${cents.padEnd(2, "0")}`;
}

export function formatDuration(ms: number | null): string {
  if (ms === null) return "unknown";
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 120_000) return `${Number((ms / 1000).toFixed(1))} s`;
  const minutes = Math.round(ms / 60_000);
  if (minutes < 120) return `${minutes} min`;
  if (minutes < 2880 && minutes % 60 === 0) return `${minutes / 60} h`;
  return minutes < 2880
    ? `${Math.floor(minutes / 60)} h ${minutes % 60} min`
    : `${Math.round(minutes / 144) / 10} days`;
}
