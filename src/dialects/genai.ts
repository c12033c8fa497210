/** The GenAI conventions, which is also how the spans of an unknown emitter are read. */
import { GEN_AI } from "../contract/attributes.ts";
import { PROVIDER_METADATA, readProviderMetadata } from "./content/provider-metadata.ts";
import { spanDialect } from "./dialect.ts";
import { readApprovalRequests } from "./native-approvals.ts";

export const genai = spanDialect({
  name: "genai",
  matches: () => true,
  refine(observation, { attributes }) {
    if (observation.kind === "agent") readApprovalRequests(observation, attributes.get(GEN_AI.outputMessages));
    // From version 7, the AI SDK follows the conventions, and can add its provider metadata.
    if (observation.kind === "model" && attributes.has(PROVIDER_METADATA))
      readProviderMetadata(observation, attributes.json(PROVIDER_METADATA));
  },
});
