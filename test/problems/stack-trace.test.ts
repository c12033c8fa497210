import { inspect } from "node:util";
import { describe, expect, it } from "vitest";
import { limitStack } from "../../src/contract/stack-limit.ts";
import { applicationFrames, formatFrame, parseStackTrace } from "../../src/problems/stack-trace.ts";

/** Each section as its heading, followed by its frames with the first letter of their origin. */
const outline = (stack: string) =>
  parseStackTrace(stack).sections.flatMap(({ heading, frames }) => [
    heading,
    ...frames.map((frame) => `${frame.origin[0]} ${formatFrame(frame)}`),
  ]);
const ownFunctions = (stack: string) => applicationFrames(parseStackTrace(stack)).map((frame) => frame.function);

describe("Node", () => {
  it("reads every form of frame", () => {
    const stack = String.raw`TypeError: no order
at 10:30
    at Pool.query (/app/node_modules/.pnpm/pg@8/node_modules/pg/index.js:45:11)
    at new Ledger (C:\Program Files (x86)\app\ledger.js:3:1)
    at Object.post [as run] (file:///C:/my%20app/post.mjs?t=17:12:5)
    at Array.map (<anonymous>)
    at eval (eval at load (/app/load.js:1:1), <anonymous>:1:7)
    at async Promise.all (index 0)
    at async file:///app/main.js:9:1
    at async POST (webpack-internal:///(rsc)/./app/route.ts:20:3)
    at process.processTicksAndRejections (node:internal/process/task_queues:95:5)
    at cut (/app/sr`;
    expect(outline(stack.replaceAll("\n", "\r\n"))).toEqual([
      "TypeError: no order",
      "l Pool.query (/app/node_modules/.pnpm/pg@8/node_modules/pg/index.js:45)",
      "a new Ledger (C:/Program Files (x86)/app/ledger.js:3)",
      "a Object.post (C:/my app/post.mjs:12)",
      "r Array.map",
      "r eval (<anonymous>:1)",
      "r Promise.all",
      "a /app/main.js:9",
      "a POST ((rsc)/./app/route.ts:20)",
      "r process.processTicksAndRejections (node:internal/process/task_queues:95)",
    ]);
  });

  it("reads the causes that this Node prints, and takes the frames of the deepest", () => {
    const inner = () => new RangeError("too far");
    const stack = inspect(new Error("wrapped", { cause: inner() }));
    expect(parseStackTrace(stack).sections.map(({ heading }) => heading)).toEqual([
      "Error: wrapped",
      "RangeError: too far",
    ]);
    expect(ownFunctions(stack)[0]).toBe("inner");
  });

  it("is not misled by a Python traceback in the message", () => {
    const stack = `Error: Command failed\nTraceback (most recent call last):\n  File "a.py", line 1, in f\nKeyError: 1\n    at exec (/app/exec.js:1:1)`;
    expect(ownFunctions(stack)).toEqual(["exec"]);
  });
});

describe("Python", () => {
  it("puts the last exception of a chain and its innermost frame first", () => {
    const stack = String.raw`Traceback (most recent call last):
  File "C:\app\orders.py", line 41, in refund
    return orders[order]
           ~~~~~~^^^^^^^
KeyError: 'A-1093'

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "<frozen runpy>", line 198, in _run_module_as_main
  File "C:\Python312\Lib\asyncio\runners.py", line 194, in run
  File "/usr/lib/python3.12/asyncio/tasks.py", line 5, in wait
  File "/app/.venv/lib/python3.12/site-packages/langgraph/pregel.py", line 7, in invoke
  [Previous line repeated 3 more times]
  File "/app/agent.py", line 48, in handle
    raise Failed() from error
app.Failed: no refund
    at remote (/srv/tool.js:1:1)`;
    expect(outline(stack)).toEqual([
      "app.Failed: no refund",
      "a handle (/app/agent.py:48)",
      "l invoke (/app/.venv/lib/python3.12/site-packages/langgraph/pregel.py:7)",
      "r wait (/usr/lib/python3.12/asyncio/tasks.py:5)",
      "r run (C:/Python312/Lib/asyncio/runners.py:194)",
      "r _run_module_as_main (<frozen runpy>:198)",
      "KeyError: 'A-1093'",
      "a refund (C:/app/orders.py:41)",
    ]);
    expect(applicationFrames(parseStackTrace(stack))).toMatchObject([{ code: "return orders[order]" }]);
  });

  it.each([
    ["a handler that raises", "raise Failed()", "fetch"],
    ["a bug in the handler", "return cache[key]", "fallback"],
  ])("places the exception of %s", (_, code, place) => {
    const traceback = (name, line, error) =>
      `Traceback (most recent call last):\n  File "/app/a.py", line 2, in ${name}\n    ${line}\n${error}`;
    const stack = [traceback("fetch", "get()", "TimeoutError"), traceback("fallback", code, "Failed")].join(
      "\n\nDuring handling of the above exception, another exception occurred:\n\n",
    );
    expect(ownFunctions(stack)).toEqual([place]);
  });

  it("reads the members of an exception group as its causes", () => {
    const stack = `  + Exception Group Traceback (most recent call last):
  |   File "/app/main.py", line 9, in main
  |     async with asyncio.TaskGroup() as group:
  | ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)
  +-+---------------- 1 ----------------
    | Traceback (most recent call last):
    |   File "/app/main.py", line 4, in fetch
    |     raise ValueError("bad")
    | ValueError: bad
    +------------------------------------`;
    expect(outline(stack)).toEqual([
      "ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)",
      "a main (/app/main.py:9)",
      "ValueError: bad",
      "a fetch (/app/main.py:4)",
    ]);
  });

  it("reads a traceback that follows a logger's message, or has lost its start", () => {
    const frames = `  File "/app/a.py", line 2, in f\n    g()\nOSError: full`;
    for (const start of ["", "request failed\nTraceback (most recent call last):\n"])
      expect(outline(start + frames)).toEqual(["OSError: full", "a f (/app/a.py:2)"]);
  });
});

it("reads Java's causes, and leaves out suppressed exceptions", () => {
  const stack = `Exception in thread "main" java.lang.IllegalStateException: no refund
\tat app//com.shop.Agent.handle(Agent.java:30) ~[classes/:na]
\tat com.shop.Agent$$SpringCGLIB$$0.handle(<generated>)
\tat com.shop.Agent$$Lambda$14/0x0000000800c03000.run(Unknown Source)
\tat java.base/jdk.internal.reflect.NativeMethodAccessorImpl.invoke0(Native Method)
\tSuppressed: java.io.IOException: close failed
\t\tat com.shop.Files.close(Files.java:3)
\tCaused by: java.io.IOException: disk
\t\tat com.shop.Files.flush(Files.java:9)
Caused by: org.postgresql.util.PSQLException: deadlock
\tat org.postgresql.jdbc.PgStatement.execute(PgStatement.java:496)
\tat com.shop.Ledger.<init>(Ledger.kt:12)
\t... 23 more`;
  expect(outline(stack)).toEqual([
    "java.lang.IllegalStateException: no refund",
    "a com.shop.Agent.handle (Agent.java:30)",
    "l com.shop.Agent$$SpringCGLIB$$0.handle",
    "l com.shop.Agent$$Lambda$14.run",
    "r jdk.internal.reflect.NativeMethodAccessorImpl.invoke0",
    "org.postgresql.util.PSQLException: deadlock",
    "l org.postgresql.jdbc.PgStatement.execute (PgStatement.java:496)",
    "a com.shop.Ledger.<init> (Ledger.kt:12)",
  ]);
});

describe("Go", () => {
  it("reads the goroutine that panicked, from the panic on", () => {
    const stack = `panic: runtime error: index out of range [3] with length 3

goroutine 18 [running]:
runtime/debug.Stack()
\t/usr/local/go/src/runtime/debug/stack.go:24 +0x5e
shop/web.Recover.func1()
\t/go/src/shop/web/recover.go:11 +0x45
panic({0x6d2a40?, 0xc000018150?})
\t/usr/local/go/src/runtime/panic.go:770 +0x132
shop/orders.(*Store).Refund(0xc0000a6000, {0x7a1b2c, 0x6})
\t/go/src/shop/orders/store.go:41 +0x1d
github.com/gin-gonic/gin.(*Context).Next(...)
\t/go/pkg/mod/github.com/gin-gonic/gin@v1.10.0/context.go:185
created by net/http.(*Server).Serve in goroutine 1
\t/usr/local/go/src/net/http/server.go:3285 +0x4b4

goroutine 1 [IO wait]:
main.main()
\t/go/src/shop/main.go:20 +0x1`;
    expect(outline(stack)).toEqual([
      "panic: runtime error: index out of range [3] with length 3",
      "a shop/orders.(*Store).Refund (/go/src/shop/orders/store.go:41)",
      "l github.com/gin-gonic/gin.(*Context).Next (/go/pkg/mod/github.com/gin-gonic/gin@v1.10.0/context.go:185)",
      "r net/http.(*Server).Serve (/usr/local/go/src/net/http/server.go:3285)",
    ]);
  });

  it("reads the form of pkg/errors", () => {
    const stack =
      "no order\nmain.(*Agent).find\n\tC:/shop/main.go:7\nruntime.goexit\n\tC:/Go/src/runtime/asm_amd64.s:1695";
    expect(ownFunctions(stack)).toEqual(["main.(*Agent).find"]);
  });
});

it("finds no frames in other text", () => {
  for (const text of ["", "timed out\nat 10:30", "   at Shop.Agent.Run(String id) in C:\\Agent.cs:line 12"])
    expect(parseStackTrace(text)).toEqual({ language: null, sections: [] });
});

it("keeps both ends of a long trace, and cuts it only once", () => {
  const frames = Array.from({ length: 5000 }, (_, i) => `  File "/app/a.py", line 1, in f${i}\n    call()`);
  const stack = limitStack(`Traceback (most recent call last):\n${frames.join("\n")}\nKeyError: ${"x".repeat(1e6)}`);
  expect(stack.length).toBeLessThanOrEqual(16_000);
  expect(limitStack(stack)).toBe(stack);
  expect([ownFunctions(stack)[0], ownFunctions(stack).at(-1)]).toEqual(["f4999", "f0"]);
  expect(outline(stack)[0]).toMatch(/^KeyError: x+$/);
});
