import { z } from "zod";
import { route } from "../route.ts";
import { sessionSchema } from "../schemas/session.ts";

export const sessionRoute = route({
  method: "GET",
  path: "/api/v1/session",
  summary: "Says who is calling, and what they may do in each of their projects. It needs no ClickHouse.",
  permission: "read",
  input: z.object({}),
  output: sessionSchema,
  handle: async (_, { describeCaller }) => describeCaller(),
});
