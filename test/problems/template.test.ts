import { describe, expect, it } from "vitest";
import { templateKey, templateOf } from "../../src/problems/template.ts";

describe("a template", () => {
  it.each([
    ["Error: order A-1093 not found.", "order <id> not found"],
    ["Order #W5093 was cancelled on 2026-03-01T10:00:00Z", "Order <id> was cancelled on <date>"],
    [
      "the total is $1,204.50, but 12 were paid after 3.5s",
      "the total is <number>, but <number> were paid after <number>",
    ],
    ["no slot on Tuesday, March 3rd at 9:30 pm", "no slot on <date> at <time>"],
    ["session 550e8400-e29b-41d4-a716-446655440000 has expired", "session <id> has expired"],
    ["customer cus_NffrFeUfNVbQib is blocked", "customer <id> is blocked"],
    ["cannot send to ann@example.com or bo@example.org", "cannot send to <email>"],
    ["GET https://api.example.com/v1/x?y=1 failed with status 503", "GET <url> failed with status 503"],
    ["connect ECONNREFUSED 10.0.3.7:5432", "connect ECONNREFUSED <address>"],
    ["cannot open C:\\Users\\ann\\a.txt or ./notes/b or c.csv", "cannot open <path>"],
    ["The guest 'O'Brien' isn't allowed", "The guest <value> isn't allowed"],
    ["Recipient Mary Ann Lee not found in the team", "Recipient <name> not found in the team"],
    ["Unknown city: Lyon", "Unknown city: <value>"],
    ['bad filter {"a": {"b": 1}} for [1, 2, 3]', "bad filter <object> for <list>"],
    ["订单A-30958不存在", "订单<id>不存在"],
    ["[Errno 13] utf-8 text in S3 is invalid", "[Errno 13] utf-8 text in S3 is invalid"],
    ["ORA-00942: table or view does not exist", "ORA-00942: table or view does not exist"],
    ["Cannot read properties of undefined (reading 'id')", "Cannot read properties of undefined (reading 'id')"],
    ["discount code 4411 has expired", "discount code <number> has expired"],
    ["No such column. Did you mean total?", "No such column"],
    ["42", ""],
  ])("leaves out what varies in %j", (text, template) => expect(templateOf(text)).toBe(template));

  it.each([
    ['402 {"error":{"code":"card_declined","message":"Card 4242 was declined"}}', "402: Card <number> was declined"],
    ["{'status': 'error', 'reason': 'Seat 14C is taken'}", "Seat <id> is taken"],
    ['{"content":[{"type":"text","text":"{\\"error\\":\\"Out of stock\\"}"}],"isError":true}', "Out of stock"],
    ['{"success":false,"code":"RATE_LIMITED"}', "RATE_LIMITED"],
    ['ToolError("the vault is sealed")', "ToolError: the vault is sealed"],
    ["<tool_use_error>File does not exist.</tool_use_error>", "File does not exist"],
    ["ERROR:\nThe path is outside the workspace", "The path is outside the workspace"],
    [
      "Loading\nTraceback (most recent call last):\n  File \"a.py\", line 1\n    raise x\nKeyError: 'k'",
      "KeyError: <value>",
    ],
    [
      "Exit code 2\nbuilding\nwarning: not cached\n\x1b[31mfatal: bad revision 'x'\x1b[0m\nfailed",
      "bad revision <value>",
    ],
    ["/bin/sh: 1: jq: not found", "<value>: not found"],
    [
      "wc: notes: No such file or directory\nwc: todo: No such file or directory",
      "wc: <value>: No such file or directory",
    ],
    ["Exit code 1\none\ntwo\nthree\nfour", "exit code 1"],
  ])("is made from the line that holds the error in %j", (text, template) => expect(templateOf(text)).toBe(template));

  it("leaves out an argument that the error repeats, but not a word that only happens to be one", () => {
    expect(templateOf("no flights to new york today", ["new york"])).toBe("no flights to <value> today");
    expect(templateOf("Room a\nb is closed", ["a\nb"])).toBe("Room <value> is closed");
    expect(templateOf("the email is missing a domain", ["email", "missing", "main"])).toBe(
      "the email is missing a domain",
    );
  });

  it("has one key however the varying parts look, and another for other words or another status", () => {
    const key = (text) => templateKey(templateOf(text));
    expect(new Set(["1 item of 7 is gone", "2 items of 'x' is gone.", "3 Items of a/b is gone"].map(key)).size).toBe(1);
    expect(new Set(["Task not found", "User not found", "HTTP 404", "HTTP 503"].map(key)).size).toBe(4);
  });

  const pool = (cause) => `Max retries exceeded with url: /v1/x (Caused by ${cause})`;
  const noConnection = (why) => pool(`NewConnectionError('<urllib3.HTTPConnection object at 0x7f3a>: Failed: ${why}')`);
  const slack = (code) =>
    `The request to the Slack API failed.\nThe server responded with: {'ok': False, 'error': '${code}'}`;
  it.each([
    [
      "Client error '404 Not Found' for url 'https://a.com/x'",
      "Client error '401 Unauthorized' for url 'https://a.com/x'",
    ],
    ["(2006, 'MySQL server has gone away')", `(1045, "Access denied for user 'app'")`],
    [noConnection("[Errno 111] Connection refused"), noConnection("[Errno -2] Name or service not known")],
    [pool("ResponseError('too many 429 error responses')"), pool("ResponseError('too many 503 error responses')")],
    ["Command failed: make\nfatal: Authentication failed", "Command failed: make\n/bin/sh: 1: make: not found"],
    ["<HttpError 403 when requesting x>", "<HttpError 404 when requesting x>"],
    ["GET https://a.com/x -> 404", "GET https://a.com/x -> 503"],
    ["Stripe API: 401", "Stripe API: 503"],
    ["expected 200, got 404", "expected 200, got 503"],
    ["got 404 from the server", "got 503 from the server"],
    ["process exited with code 1", "process exited with code 137"],
    ["Slack error: 'channel_not_found'", "Slack error: 'invalid_auth'"],
    [slack("channel_not_found"), slack("invalid_auth")],
  ])("keeps the fault in %j apart from %j", (...texts) => {
    expect(new Set(texts.map((text) => templateKey(templateOf(text)))).size).toBe(2);
  });

  it.each([
    ["Expected at most 100 rows, got 412", "Expected at most 100 rows, got 530"],
    ["Request failed with 450 items", "Request failed with 451 items"],
    ["No store with code 10442", "No store with code 20931"],
    ["ENOTFOUND acme.billing.internal", "ENOTFOUND globex.billing.internal"],
    ["User José García not found", "User Ann Lee not found"],
    ["Unexpected error: 'order_total'", "Unexpected error: 'ship_date'"],
    ["Command failed: make\nfatal: no remote 'a'", "Command failed: git push\nfatal: no remote 'b'"],
  ])("joins %j and %j", (...texts) => {
    expect(new Set(texts.map((text) => templateKey(templateOf(text)))).size).toBe(1);
  });

  it("is short and well formed for any text", () => {
    for (const unit of ["'", "a.", "1,", "{", "[", "a/", "a-", ": ", '{"message":"\\', "é", "😀", "Error: ", "\n"]) {
      const template = templateOf(unit.repeat(200_000), [unit.repeat(3)]);
      expect([template.length <= 161, template.isWellFormed()]).toEqual([true, true]);
    }
  });
});
