import { readFile } from "node:fs/promises";
import { compress } from "hono/compress";
import { etag } from "hono/etag";
import { authorize } from "../auth/authorize.ts";
import type { App } from "../http/server.ts";
import type { Installation } from "../installation.ts";
import { builtFile } from "../runtime/built-files.ts";

const FILES = [
  { path: "/", name: "index.html", type: "text/html" },
  { path: "/console/console.js", name: "console.js", type: "text/javascript" },
  { path: "/console/console.css", name: "console.css", type: "text/css" },
  { path: "/console/icon.svg", name: "icon.svg", type: "image/svg+xml" },
];

/** The console shows untrusted text. No Trusted Types policy is allowed, so no script can turn a string into markup. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

/** A 401 makes the browser prompt for the key. It then sends the key with the console's API requests too. */
export function addConsoleRoutes(app: App, installation: Installation): void {
  const { settings } = installation;
  for (const { path, name, type } of FILES) {
    app.get(path, compress(), etag(), async (context) => {
      await authorize(installation, "read", context);
      const text = await readFile(builtFile(`console/${name}`), "utf8");
      return context.body(
        path === "/" && settings.simulated ? text.replace("<body", "<body data-simulated") : text,
        200,
        {
          "content-type": `${type}; charset=utf-8`,
          "content-security-policy": POLICY,
          "referrer-policy": "same-origin",
          "cache-control": "private, no-cache",
        },
      );
    });
  }
}
