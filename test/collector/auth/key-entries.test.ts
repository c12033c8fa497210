import { expect, it } from "vitest";
import { keyListSchema, parseKeyVariable } from "../../../collector/auth/key-entries.ts";
import { Keys } from "../../../collector/auth/keys.ts";

const parse = (text) => parseKeyVariable("RUNLIGHT_READ_KEYS", text);

it.each(["alice=abc", "alice:abc", "key:abc", "YWJj==", "[abc]", '["abc"]', "{abc", "a b"])(
  "takes %s as one whole key",
  (key) => {
    expect(parse(` ${key} , other,`)).toEqual([{ key }, { key: "other" }]);
  },
);

it("reads the config file's list from a variable", () => {
  const list = ["plain", { name: "Ann Lee", key: "old, new" }, { key: "board", content: false }];
  const entries = [
    { key: "plain" },
    { name: "Ann Lee", key: "old" },
    { name: "Ann Lee", key: "new" },
    { key: "board", content: false },
  ];
  expect([parse(JSON.stringify(list)), keyListSchema.parse(list)]).toEqual([entries, entries]);
});

it.each([
  ["[{name:ann,key:private}]", "not a valid JSON list"],
  [`'[{"name":"ann","key":"private"}]'`, "not a valid JSON list"],
  ['{"name":"ann","key":"private"}', "not a valid JSON list"],
  ['[{"name":"ann","key":"private"}', "not a valid JSON list"],
  ['[{"key":"private","contents":false}]', "contents"],
  ['[{"key":"private","name":"a\\nb"}]', "printable"],
  ['[{"name":"ann","key":" "}]', "must not be empty"],
])("refuses %s, and does not quote the key", (text, cause) => {
  expect(() => parse(text)).toThrow(new RegExp(`^(?!.*private)RUNLIGHT_READ_KEYS.*${cause}`));
});

it("denies content to a key if any of its entries does, and takes its name from any", () => {
  const keys = new Keys({
    ingest: [],
    read: [{ key: "abc", name: "ann", content: false }],
    write: [{ key: "abc" }],
    admin: [],
  });
  expect(keys.identify("Bearer abc")).toMatchObject({ name: "ann", seesContent: false });
});
