/** The report cannot be made as it was asked for. The message says what to change. */
export class ReportError extends Error {}

/** Nothing that is stored has the id. */
export class NotFoundError extends Error {}
