/** Whether a ClickHouse type is a number. Its values can still be strings, if they are too long for a float. */
export const isNumericType = (type: string): boolean =>
  /^(LowCardinality\()?(Nullable\()?(U?Int\d|Float|Decimal)/.test(type);
