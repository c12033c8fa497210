import { z } from "zod";

const projectAccessSchema = z.object({
  name: z.string(),
  role: z.enum(["viewer", "responder", "admin"]).nullable().describe("Null unless the caller is a person."),
  permissions: z.array(z.enum(["ingest", "read", "write", "admin"])),
  sees_content: z.boolean().describe("Whether the caller may read prompts, replies and what findings quote."),
});

export const sessionSchema = z
  .object({
    kind: z.enum(["person", "key", "anonymous"]),
    name: z.string().describe("The name under which the caller's changes are recorded."),
    expires_at: z.string().nullable().describe("When a person's session ends."),
    projects: z
      .array(projectAccessSchema)
      .describe("The projects that the caller can open. The first is used if a request names none."),
    has_projects: z.boolean().describe("Whether the installation has a project other than `default`."),
    sign_in_url: z.string().nullable().describe("Where a person signs in. Null if sign-in is not set up."),
  })
  .meta({ id: "Session", description: "Who is calling, and what they may do in each of their projects." });

export type Session = z.infer<typeof sessionSchema>;
export type ProjectAccess = z.infer<typeof projectAccessSchema>;

/** The reply of `POST /sign-out`, which only the console calls. */
export interface SignedOut {
  /** If not, the other collectors learn of it once ClickHouse answers. */
  is_stored: boolean;
}
