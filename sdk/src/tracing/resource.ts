import { hostname } from "node:os";
import type { Attributes, AttributeValue } from "@opentelemetry/api";
import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import { appProvider } from "../otel/global-registry.ts";
import { resources } from "../otel/library.ts";
import type { Resource } from "../otel/readable-span.ts";
import { maskResource } from "../privacy/forwarded.ts";
import { settings } from "../settings.ts";

/** These attributes are not exported, because command lines often hold keys and prompts. */
const COMMAND_LINE = /^process\.(?:command|executable\.path|title)/;

const NO_APP = {};
const cache = new WeakMap<object, Resource>();

/** The API has no public way to get a provider's resource, so this reads a private field. */
function resourceOfApp(): Resource | undefined {
  const proxy = appProvider() as { getDelegate?(): { _resource?: Resource } } | undefined;
  return proxy?.getDelegate?.()._resource;
}

/** Describes this process. The standard variables win over the application's own resource, and that over defaults. */
export function resourceFor(app = resourceOfApp()): Resource {
  let resource = cache.get(app ?? NO_APP);
  if (!resource) {
    const attributes = {
      ...resources.defaultResource().attributes,
      "service.name": process.env.npm_package_name || "unknown_service:node",
      "host.name": hostname(),
      ...exportable(app?.attributes ?? {}),
      ...exportable(resources.detectResources({ detectors: [resources.envDetector] }).attributes),
      ...(!settings().content && { [RUNLIGHT.content]: "fingerprints" }),
    };
    resource = resources.resourceFromAttributes(attributes);
    cache.set(app ?? NO_APP, resource);
  }
  return resource;
}

/**
 * A run's own span is exported last, so the spans inside it must name their run. As a span attribute, `runlight.run.id`
 * would make a span that could be a root open and close the run. On the resource it only names the run.
 */
export const withRunId = (resource: Resource, runId: AttributeValue | undefined): Resource =>
  runId ? resources.resourceFromAttributes({ ...resource.attributes, [RUNLIGHT.runId]: runId }) : resource;

/** The id that the collector gives a run that has no `runlight.run.id` on its span. */
export const defaultRunId = (traceId: string, resource: Resource): string =>
  String(resource.attributes[RUNLIGHT.runId] || traceId);

function exportable(attributes: Attributes): Attributes {
  const isExportable = ([key, value]: [string, unknown]) =>
    !COMMAND_LINE.test(key) && !String(value).startsWith("unknown_service");
  return maskResource(Object.fromEntries(Object.entries(attributes).filter(isExportable)));
}
