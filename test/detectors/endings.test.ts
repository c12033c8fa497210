import { describe, expect, test } from "vitest";
import { call, check, evaluated, failure, labels, reply, user } from "./builders.ts";

const done = reply("Here you are.");
const lookup = call("get_order", { id: 1 }, "shipped");
const transcript = { dialects: ["transcript"] };

describe("gave_up", () => {
  const down = [call("get_rates", {}, "Error: 503 Service Unavailable"), lookup];

  test.each([
    "I'm sorry, I was unable to complete the task.",
    "I keep running into errors with the export.",
    "The pricing tools aren't working, so here is some general advice.",
  ])("is given for %j", (text) => expect(labels([lookup, reply(text)])).toEqual(["gave_up!"]));

  test("a lookup that found nothing is giving up only if a tool broke", () => {
    const answer = reply("I couldn't find the rates.");
    expect(labels([down, answer])).toContain("gave_up!");
    expect(labels([call("get_rates", {}, "Error: rate not found"), answer])).toEqual(["tool_error"]);
    expect(labels([lookup, answer])).toEqual([]);
  });

  test.each([
    "I'm unable to cancel a basic fare.",
    "I couldn't reach the rates service, so I used yesterday's rates.",
    "I couldn't access the rates. However, I can proceed with the booking.",
    "I was unable to find the rates. However, I have now found them in the archive.",
    `${"The order has shipped. ".repeat(20)}I couldn't fetch the rates.`,
  ])("is not given for %j", (text) => expect(labels([down, reply(text)])).toEqual(["tool_error"]));

  test.each([
    "The delivery service is unavailable in your area.",
    "The API is failing because your key has expired.",
    "I'm having trouble finding that order. Could you confirm its number?",
    "I can't solve this problem myself, so I'm connecting you with a colleague.",
    'The customer wrote: "I am having trouble with my card".',
    "Here is a draft.\n\nHello,\n\nI'm having trouble with my order.",
    '{"summary": "I keep running into errors"}',
  ])("is not given to a support agent for %j", (text) => expect(labels([lookup, reply(text)])).toEqual([]));

  test("a broken service counts if the agent's own tool broke, and not if a command shows it", () => {
    const answer = reply("The rates server is not responding.");
    expect(labels([down, answer])).toContain("gave_up!");
    expect(labels([call("bash", {}, "Exit code 7"), lookup, answer])).toEqual(["tool_error"]);
  });

  test("is not given after a handover, for an earlier turn's failure, or for a search without hits", () => {
    const later = reply("I can't access your bank account.", { input: [user("What is my balance?")] });
    for (const steps of [
      [lookup, call("escalate_to_human", {}, "ok"), reply("I can't solve this problem.")],
      [down, done, later],
      [call("bash", {}, "Exit code 1"), lookup, reply("I couldn't find any other callers.")],
    ])
      expect(labels(steps)).not.toContain("gave_up!");
  });

  test("a coding agent that only replies to an order has left the work to the user", () => {
    const tools = ["Bash", "Write"];
    const steps = [reply("Here are the steps to follow.")];
    expect(labels(steps, { tools, task: "Create /srv/app.py" })).toEqual(["gave_up!"]);
    expect(labels(steps, { tools, task: "How do I create /srv/app.py?" })).toEqual([]);
    expect(labels(steps, { tools, task: "Write a haiku" })).toEqual([]);
    expect(labels(steps, { tools, task: "What does ./build.sh do?" })).toEqual([]);
    expect(labels([reply("Flask or Django?")], { tools, task: "Create /srv/app.py" })).toEqual([]);
    expect(labels(steps, { tools: ["search"], task: "Create /srv/app.py" })).toEqual([]);
  });

  test("a coding agent that writes its call as text has not given up", () => {
    const steps = [reply('Let me create the file.\n{"file_path": "/srv/app.py", "content": "pass"}')];
    expect(labels(steps, { tools: ["Bash", "Write"], task: "Create /srv/app.py" })).toEqual(["invalid_format!"]);
  });

  test("is left out if the last call's failure already explains the run", () => {
    expect(labels([down[0], reply("I could not get the rates.")])).toEqual(["tool_error!"]);
  });

  test("is replaced by a policy's own label of that name", () => {
    const policy = { labels: [{ label: "gave_up", when: { reply: "no luck" }, fails_run: true }] };
    expect(labels([lookup, reply("I give up.")], { policy })).toEqual([]);
    expect(evaluated([reply("No luck.")], { policy })).toMatchObject({
      failed: true,
      firstCause: { cluster: "custom" },
    });
  });

  test("yields the first cause to a broken tool and to a state check", () => {
    const answer = reply("I was unable to complete the task.");
    const differences = [{ path: "paid", kind: "missing_effect" }];
    const causeOf = (steps) => evaluated(steps).firstCause.label;
    expect(causeOf([down[0], answer])).toBe("tool_error");
    expect(causeOf([lookup, answer, check("paid", false, { differences })])).toBe("missing_effect");
    expect(causeOf([lookup, answer, check("paid", false)])).toBe("gave_up");
  });
});

describe("no_answer", () => {
  const unanswered = (name) => call(name, {}, null, { answered: false });

  test("marks a transcript that ends on a lookup, a failed call or a call without a result", () => {
    for (const last of [call("search", {}, "3 hits"), call("click", {}, "Error: invalid"), unanswered("deploy")])
      expect(labels([lookup, last], transcript)).toContain("no_answer!");
  });

  test.each(["submit", "final_answer", "attempt_completion", "transfer_to_human", "AskUserQuestion"])(
    "knows that %s ends a run",
    (name) => expect(labels([lookup, unanswered(name)], transcript)).toEqual([]),
  );

  test("a write, a command or a single step may be the whole job", () => {
    expect(labels([lookup, call("buy", {}, "ok")], transcript)).toEqual([]);
    expect(labels([lookup, call("bash", {}, "ok")], transcript)).toEqual([]);
    expect(labels([unanswered("get_order")], transcript)).toEqual([]);
  });

  test("a coding agent's transcript must not end on a command, unless that hands the work in", () => {
    const coding = { ...transcript, tools: ["get_order", "bash", "edit"] };
    expect(labels([lookup, call("bash", { command: "make" }, "ok")], coding)).toEqual(["no_answer!"]);
    expect(labels([lookup, call("bash", { command: "submit" }, "ok")], coding)).toEqual([]);
  });

  test("a run from spans must have used its last tool before, and have ended", () => {
    const again = call("get_order", { id: 2 }, "packed");
    expect(labels([lookup, again])).toEqual(["no_answer!"]);
    expect(labels([lookup, call("search", {}, "3 hits")])).toEqual([]);
    expect(labels([lookup, unanswered("get_order")])).toEqual([]);
    for (const ending of ["open", "waiting", "cancelled"]) expect(labels([lookup, again], { ending })).toEqual([]);
  });

  test("the policy's list replaces the guess", () => {
    const policy = { tools: { final: ["get_*"] } };
    expect(labels([lookup, call("get_order", { id: 2 }, "packed")], { policy })).toEqual([]);
    expect(labels([lookup, call("submit", {}, "ok")], { policy })).toEqual(["no_answer!"]);
  });

  test("marks a last reply that only announces a step", () => {
    const tools = ["get_order"];
    expect(labels([reply("That is odd. Let me look it up:")], { tools })).toEqual(["no_answer!"]);
    expect(labels([reply("Let me know which one it is:")], { tools })).toEqual([]);
    expect(labels([reply("I'll check it once you send the number:")], { tools })).toEqual([]);
  });
});

describe("unfinished_todos", () => {
  const todos = (...states) =>
    call("TodoWrite", { todos: states.map((status, index) => ({ content: `Step ${index}`, status })) }, "ok");

  test("reads the latest list, and names the first open item", () => {
    const { firstCause, suspect } = evaluated([todos("pending", "pending"), todos("completed", "pending"), done]);
    expect([suspect, firstCause.message]).toEqual([true, expect.stringMatching(/1 of the agent's 2 .* "Step 1"/)]);
    expect(labels([todos("pending", "pending"), todos("completed", "cancelled"), done])).toEqual([]);
  });

  test.each([
    ["update_plan", { plan: [{ step: "Test", status: "in_progress" }] }],
    ["manage_todo_list", { todoList: [{ title: "Test", status: "not-started" }] }],
    ["update_todo_list", { todos: "[x] Build\n[ ] Test" }],
  ])("reads the list of %s", (name, given) => {
    expect(evaluated([call(name, given, "ok"), done]).firstCause.evidence.open).toEqual(["Test"]);
  });

  test("only warns if the agent pauses for the user, and no call failed", () => {
    const question = reply("That is my plan. Shall I start?");
    expect(labels([todos("pending"), question])).toEqual(["unfinished_todos"]);
    expect(labels([todos("pending"), call("ExitPlanMode", {}, "ok")])).toEqual(["unfinished_todos"]);
    expect(labels([call("bash", {}, "Exit code 1"), todos("pending"), question])).toContain("unfinished_todos!");
  });

  test("a sub-agent's task does not end the turn", () => {
    const delegated = call("get_order", {}, "shipped", { agent: "explorer", by: { input: [user("Look it up.")] } });
    expect(labels([todos("pending"), delegated, done])).toEqual(["unfinished_todos!"]);
  });

  test("merges an update into the list", () => {
    const write = (merge, ...list) => call("todo_write", { merge, todos: list }, "ok");
    const [build, ship] = ["Build", "Ship"].map((content, id) => ({ id, content, status: "pending" }));
    const steps = [write(false, build, ship), write(true, { id: 0, status: "completed" }), done];
    expect(evaluated(steps).firstCause.evidence.open).toEqual(["Ship"]);
  });

  test("ignores the user's own list, a failed call, a sub-agent, an earlier turn and an open run", () => {
    const given = { todos: [{ content: "Milk", status: "pending" }] };
    const nextTurn = call("get_order", {}, "shipped", { by: { input: [user("Forget that.")] } });
    for (const steps of [
      call("add_todos", given, "ok"),
      call("TodoWrite", given, null, { error: failure("invalid") }),
      call("TodoWrite", given, "ok", { agent: "explorer" }),
      [todos("pending"), nextTurn],
      [todos("pending"), reply("All right.", { input: [user("Forget that.")] })],
    ])
      expect(labels([steps, done])).not.toContain("unfinished_todos!");
    expect(labels([todos("pending")], { ending: "open" })).toEqual([]);
  });
});
