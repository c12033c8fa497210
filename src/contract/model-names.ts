/** Whether `name` is `family` itself or a dated release of it: `gpt-4o-2024-08-06` is `gpt-4o`, `gpt-4o-mini` is not. */
export const isVersionOf = (name: string, family: string): boolean =>
  name.startsWith(family) && /^(?:$|[-@:](?:\d{3}|v\d|latest))/.test(name.slice(family.length));
