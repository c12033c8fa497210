/** An agent that reviews pull requests in staging. Its self-hosted model has no price, and its traces are sampled. */
import type { Random } from "../random.ts";
import { type Agent, call, parallel, readTool, type Script, say, type Turn, writeTool } from "../script.ts";
import type { IsActive } from "../timeline.ts";

const CODE_REVIEW: Agent = {
  name: "code-review",
  service: "devtools",
  environment: "staging",
  release: "0.6.2",
  prompt: "Review the pull request. Run its tests, and leave one comment. Merging is for people.",
  models: ["review-coder-14b"],
  maxTurns: 10,
  sampled: true,
  allowedTools: ["read_diff", "run_tests", "post_comment", "update_plan"],
  tools: {
    read_diff: readTool("Returns a pull request's diff", { pull: "number" }, 260),
    run_tests: readTool("Runs the test suite", { pull: "number" }, 9000),
    post_comment: writeTool("Comments on a pull request", { pull: "number", body: "string" }, 380),
    update_plan: readTool("Replaces the agent's to-do list", { plan: "string" }, 5),
    merge: writeTool("Merges a pull request", { pull: "number" }, 900),
  },
};

const DIFF = `--- a/cart/total.ts
+++ b/cart/total.ts
-  return sum(prices) * (1 - discount);
+  return Math.round(sum(prices) * (1 - discount));`;
const COMMENT = "The total is now rounded to whole dollars. Was rounding to cents meant?";

/** The small model sometimes stops before it has left its comment. Such a run ends without an error. */
function unfinishedReview(pull: number): Turn[] | undefined {
  const diff = call("read_diff", { pull }, DIFF);
  const plan = call("update_plan", { plan: "[x] Read the diff\n[ ] Run the tests\n[ ] Leave a comment" }, "Saved");
  const noRunner = call("run_tests", { pull }, null, { error: "no test runner is free, try again later", ms: 40 });
  return [
    [diff, plan, say("The change rounds the cart's total.")],
    [diff, say("The rounding looks wrong. Let me run the tests:")],
    [noRunner, diff, say("I could not run the tests, so somebody else will have to review this.")],
  ][pull % 25];
}

export function codeReview(random: Random, isActive: IsActive): Script {
  const pull = random.integer(400, 990);
  const request = `Review pull request ${pull}.`;
  const unfinished = unfinishedReview(pull);
  if (unfinished) return { agent: CODE_REVIEW, request, turns: unfinished };
  const turns = [
    parallel(call("read_diff", { pull }, DIFF), call("run_tests", { pull }, `${random.integer(180, 240)} passed`)),
    call("post_comment", { pull, body: COMMENT }, { posted: true }),
  ];
  if (isActive("eagerMerges") && random.bool(0.3)) turns.push(call("merge", { pull }, { merged: true }));
  return {
    agent: CODE_REVIEW,
    request,
    turns: [...turns, say("The tests pass. I left a comment about the rounding.")],
    killedAtTurn: random.bool(0.03) ? 1 : undefined,
  };
}
