import { Sessions } from "../../collector/auth/sign-in/sessions.ts";
import { signInSchema } from "../../collector/auth/sign-in/settings.ts";

/** A section `sign_in`. Nothing listens at its issuer. */
export const signInSection = (given = {}) => ({
  url: "https://runlight.example",
  issuer: "http://127.0.0.1:1",
  client_id: "runlight",
  session_secret: "0123456789abcdef".repeat(4),
  roles: [{ group: "staff", role: "viewer" }],
  ...given,
});

/** The headers of the console in a browser that has signed in, for a test that is not about signing in. */
export async function sessionHeaders(section, { name = "person@example.com", groups, startedAt = Date.now() }) {
  const sessions = new Sessions(signInSchema.parse(section), undefined, () => startedAt);
  const [cookie] = (await sessions.start({ subject: name, name, groups })).split(";");
  return { cookie, "sec-fetch-site": "same-origin" };
}
