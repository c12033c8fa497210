import type { ErrorReport } from "../../../src/contract/error-classes.ts";

interface WireError {
  error?: WireError | string;
  code?: unknown;
  type?: unknown;
  status?: unknown;
  message?: unknown;
  detail?: unknown;
  details?: unknown;
  metadata?: { raw?: unknown };
}

/** Reads the error objects of all providers, which differ only in where they put the code. */
export function errorIn(payload: unknown): ErrorReport {
  const outer = (Array.isArray(payload) ? payload[0] : payload) as WireError | string | null | undefined;
  const error = (typeof outer === "object" ? outer?.error : undefined) ?? outer ?? "";
  if (typeof error !== "object") return { type: "", message: String(error), status: null };

  const type = [error.code, error.status, error.type].find(isWord) ?? "";
  // Gemini names the exhausted quota only in `details`, and OpenRouter quotes the provider only in `metadata.raw`.
  const content = [error.message ?? error.detail, error.details, error.metadata?.raw].filter(Boolean);
  const message = content.map((item) => (typeof item === "string" ? item : JSON.stringify(item))).join(" ");
  const code = Number(error.code);
  return { type, message, status: code >= 400 && code < 600 ? code : null };
}

export function errorInText(body: string): ErrorReport {
  try {
    const report = errorIn(JSON.parse(body));
    return { ...report, message: report.message || body };
  } catch {
    return errorIn(body);
  }
}

const isWord = (value: unknown): value is string =>
  typeof value === "string" && value !== "error" && /^[A-Za-z]/.test(value);
