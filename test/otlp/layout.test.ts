import { expect, it } from "vitest";
import { Attributes } from "../../src/otlp/attributes.ts";
import { memoizeByLayout } from "../../src/otlp/layout.ts";

it("gives records with the same keys one layout, and tells similar keys apart", () => {
  const layoutOf = (values) => Attributes.of(values).layout;
  expect(layoutOf({ a_x: 1, b_x: 2 })).toBe(layoutOf({ a_x: 3, b_x: 4 }));
  for (const key of ["a_x", "c_x", "d_x", "a_x", ""]) expect(layoutOf({ [key]: 1, b_x: 2 })).toEqual([key, "b_x"]);
});

it("follows changes to the keys", () => {
  const attributes = Attributes.of({ a: 1, b: 2 });
  expect(attributes.layout).toEqual(["a", "b"]);
  expect(attributes.set("c", "3").layout).toEqual(["a", "b", "c"]);
  attributes.delete("a");
  expect(attributes.set("d", "4").layout).toEqual(["b", "c", "d"]);
  attributes.clear();
  for (const key of "xyz") attributes.set(key, "");
  expect(attributes.layout).toEqual(["x", "y", "z"]);
});

it("remembers a result for short layouts that have repeated", () => {
  const copyOf = memoizeByLayout((keys) => [...keys]);
  const withKeys = (length) => copyOf(new Attributes(Array.from({ length }, (_, at) => [`key.${at}`, ""])).layout);
  expect(withKeys(10)).not.toBe(withKeys(10));
  expect(withKeys(10)).toBe(withKeys(10));
  expect(withKeys(500)).not.toBe(withKeys(500));
  expect(withKeys(500)).toHaveLength(500);
});
