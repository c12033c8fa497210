/** The pages that a person sees without a session. They load no file, because every file needs a caller. */
import { createHash } from "node:crypto";
import type { Context } from "hono";
import { html, raw } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { LONG_PAGE_KEY, MAX_PAGE_LENGTH, type Place, placeQuery } from "../../../src/output/place.ts";
import { printable } from "../../../src/reports/document/printable.ts";
import type { Identity } from "./claims.ts";

export interface Page {
  status: ContentfulStatusCode;
  title: string;
  paragraphs: string[];
  /** The label of the button that starts a sign-in. */
  action: string;
}

export const KEY_PATH = "sign-in-with-key";
const MAX_GROUPS_SHOWN = 30;

const STYLE = `
:root { color-scheme: light dark; --accent: light-dark(#2a5bd7, #86a9ff); --card: light-dark(#fff, #161a22) }
body { margin: 0; padding: 14vh 16px; background: light-dark(#f6f7f9, #0e1117); color: light-dark(#1a202c, #e2e6ee);
  font: 14px / 1.5 Inter, system-ui, sans-serif }
main { display: grid; gap: 14px; max-width: 400px; margin: auto; padding: 28px; border-radius: 8px;
  border: 1px solid light-dark(#e4e7ec, #272d39); background: var(--card); overflow-wrap: anywhere }
h1, p { margin: 0 }
h1 { font-size: 19px; font-weight: 600 }
a { color: var(--accent) }
.primary { padding: 8px; border-radius: 6px; background: var(--accent); color: var(--card); font-weight: 600;
  text-align: center; text-decoration: none }
.others { display: flex; flex-wrap: wrap; gap: 8px 16px; justify-content: space-between }`;

/** A browser does not send the fragment, so only a script can add it to the links. */
const SCRIPT = `
function addPage() {
  const isLong = location.hash.length > ${MAX_PAGE_LENGTH};
  for (const link of location.hash.startsWith("#/") ? document.links : []) {
    const url = new URL(link.href);
    url.searchParams.set("page", isLong ? location.hash.split("?")[0] : location.hash);
    link.href = url;
  }
  if (isLong) sessionStorage.setItem("${LONG_PAGE_KEY}", location.hash);
}
addEventListener("hashchange", addPage);
addPage();`;

const source = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const POLICY = [
  "default-src 'none'",
  `style-src ${source(STYLE)}`,
  `script-src ${source(SCRIPT)}`,
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

export const WELCOME: Page = {
  status: 401,
  title: "Sign in to Runlight",
  paragraphs: ["Use your organisation's account. You then come back to this page."],
  action: "Sign in",
};

export const failurePage = (status: ContentfulStatusCode, ...paragraphs: string[]): Page => ({
  status,
  title: "You could not be signed in",
  paragraphs,
  action: "Try again",
});

export function noRolePage({ name, groups, missingGroups }: Identity, claims: string[]): Page {
  const more = groups.length > MAX_GROUPS_SHOWN ? `, and ${groups.length - MAX_GROUPS_SHOWN} more` : "";
  const causes = {
    no_claim: `The provider did not send the claim ${claims.join(" or ")}. Either you are in no group, or it is not set up to send them.`,
    too_many:
      "The provider left out your groups, because you are in too many. It must be set up to send only the groups that are assigned to Runlight.",
  };
  const sent =
    groups.length > 0
      ? `The provider sent these groups: ${groups.slice(0, MAX_GROUPS_SHOWN).join(", ")}${more}.`
      : "The provider says that you are in no group.";
  return {
    status: 403,
    title: "You have no role in Runlight",
    paragraphs: [
      `You are ${name}, and none of your groups has a role in any project.`,
      missingGroups ? causes[missingGroups] : sent,
      "Ask whoever runs Runlight for a role. They set roles under sign_in.roles in its config file.",
    ],
    action: "Try again",
  };
}

/** `consoleUrl` is the configured address. A key also works at any other, so its link stays on the one in use. */
export async function showPage(context: Context, page: Page, consoleUrl: string, place: Place): Promise<Response> {
  const root = "../".repeat(new URL(context.req.url).pathname.split("/").length - 2);
  const body = await html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <meta name="viewport" content="width=device-width, initial-scale=1" />
    <title>${page.title}</title>
    <link rel="icon" href="data:," />
    <style>${raw(STYLE)}</style>
  </head>
  <body>
    <main>
      <h1>${page.title}</h1>
      ${page.paragraphs.map((text) => html`<p>${printable(text)}</p>`)}
      <a class="primary" href="${consoleUrl}sign-in${placeQuery(place)}">${page.action}</a>
      <p class="others">
        <a href="${consoleUrl}sign-in${placeQuery(place, { account: "other" })}">Use another account</a>
        <a href="${root}${KEY_PATH}${placeQuery(place)}">Use a key</a>
      </p>
    </main>
    <script>${raw(SCRIPT)}</script>
  </body>
</html>`;
  return context.html(body, page.status, {
    "content-security-policy": POLICY,
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
  });
}
