import { hostname } from "node:os";
import type { Attributes, AttributeValue } from "@opentelemetry/api";
import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import { appProvider } from "../otel/global-registry.ts";
import { resources } from "../otel/library.ts";
import type { Resource } from "../otel/readable-span.ts";
import { settings } from "../settings.ts";

/** Keys and prompts are often passed as arguments. */
const COMMAND_LINE = /^process\.(?:command|executable\.path|title)/;

const NO_APP = {};
const known = new WeakMap<object, Resource>();

/** No public way leads from a provider to its resource, so a call under none of the application's spans looks here. */
function resourceOfApp(): Resource | undefined {
  const proxy = appProvider() as { getDelegate?(): { _resource?: Resource } } | undefined;
  return proxy?.getDelegate?.()._resource;
}

/** Describes this process. The standard variables win over the application's own resource, and that over defaults. */
export function resourceFor(app = resourceOfApp()): Resource {
  let resource = known.get(app ?? NO_APP);
  if (!resource) {
    const attributes = {
      ...resources.defaultResource().attributes,
      "service.name": process.env.npm_package_name || "unknown_service:node",
      "host.name": hostname(),
      ...shareable(app?.attributes ?? {}),
      ...shareable(resources.detectResources({ detectors: [resources.envDetector] }).attributes),
      ...(!settings().content && { [RUNLIGHT.content]: "fingerprints" }),
    };
    resource = resources.resourceFromAttributes(attributes);
    known.set(app ?? NO_APP, resource);
  }
  return resource;
}

/**
 * A run's own span comes last, so the spans inside it must say which run they are in. On a span that could be a root,
 * `runlight.run.id` would open the run, and its end would close it. On the span's resource it only names the run.
 */
export const inRun = (resource: Resource, runId: AttributeValue | undefined): Resource =>
  runId ? resources.resourceFromAttributes({ ...resource.attributes, [RUNLIGHT.runId]: runId }) : resource;

function shareable(attributes: Attributes): Attributes {
  const isShareable = ([key, value]: [string, unknown]) =>
    !COMMAND_LINE.test(key) && !String(value).startsWith("unknown_service");
  return Object.fromEntries(Object.entries(attributes).filter(isShareable));
}
