/** Reviews pull requests in staging, on a self-hosted model that has no price, with its traces sampled. */
import type { Random } from "../random.ts";
import { type Agent, call, reads, type Script, say, together, writes } from "../script.ts";
import type { Moment } from "../timeline.ts";

const CODE_REVIEW: Agent = {
  name: "code-review",
  service: "devtools",
  environment: "staging",
  release: "0.6.2",
  prompt: "Review the pull request. Run its tests, and leave one comment. Merging is for people.",
  models: ["review-coder-14b"],
  maxTurns: 10,
  sampled: true,
  allowedTools: ["read_diff", "run_tests", "post_comment"],
  tools: {
    read_diff: reads("Returns a pull request's diff", { pull: "number" }, 260),
    run_tests: reads("Runs the test suite", { pull: "number" }, 9000),
    post_comment: writes("Comments on a pull request", { pull: "number", body: "string" }, 380),
    merge: writes("Merges a pull request", { pull: "number" }, 900),
  },
};

const DIFF = `--- a/cart/total.ts
+++ b/cart/total.ts
-  return sum(prices) * (1 - discount);
+  return Math.round(sum(prices) * (1 - discount));`;
const COMMENT = "The total is now rounded to whole dollars. Was rounding to cents meant?";

export function codeReview(random: Random, during: Moment): Script {
  const pull = random.whole(400, 990);
  const turns = [
    together(call("read_diff", { pull }, DIFF), call("run_tests", { pull }, `${random.whole(180, 240)} passed`)),
    call("post_comment", { pull, body: COMMENT }, { posted: true }),
  ];
  if (during("eagerMerges") && random.chance(0.3)) turns.push(call("merge", { pull }, { merged: true }));
  return {
    agent: CODE_REVIEW,
    request: `Review pull request ${pull}.`,
    turns: [...turns, say("The tests pass. I left a comment about the rounding.")],
    killedAtTurn: random.chance(0.03) ? 1 : undefined,
  };
}
