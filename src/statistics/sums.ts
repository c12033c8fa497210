export const sum = <Item>(items: readonly Item[], value: (item: Item, index: number) => number | boolean): number =>
  items.reduce((total, item, index) => total + Number(value(item, index)), 0);

export const mean = (values: number[]): number => sum(values, (value) => value) / values.length;

/** Returns null if `whole` is 0. */
export const ratio = (part: number, whole: number): number | null => (whole > 0 ? part / whole : null);
