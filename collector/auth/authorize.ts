import type { Context } from "hono";
import { PROJECT_HEADER } from "../../src/input/project.ts";
import type { Collector } from "../collector.ts";
import type { Environment } from "../http/server.ts";
import { type Installation, projectNamed } from "../installation.ts";
import { type Caller, type Permission, requirePermission } from "./caller.ts";

/** Who made a request, and the parts of the project that it is for. */
export interface Authorized {
  caller: Caller;
  collector: Collector;
}

/** Every HTTP route starts here. It throws unless the caller has the permission in the project. */
export async function authorize(
  installation: Installation,
  permission: Permission,
  context: Context<Environment>,
  onRefusal?: (refused: Authorized) => void,
): Promise<Authorized> {
  const { authorization, [PROJECT_HEADER]: chosen } = context.env.incoming.headers;
  const { keys, signIn } = installation;
  // A browser goes on sending a key that was once typed, so a session comes first. A program's key is always meant.
  const person =
    signIn && !/^bearer /i.test(authorization ?? "") && (await signIn.identify(context, chosen?.toString()));
  const caller = person || keys.identify(authorization, chosen?.toString(), permission);
  const collector = projectNamed(installation, caller.project);
  context.set("project", caller.project);
  if (!caller.permissions.has(permission)) onRefusal?.({ caller, collector });
  requirePermission(caller, permission);
  return { caller, collector };
}
