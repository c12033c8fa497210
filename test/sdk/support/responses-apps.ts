/** Applications on the real clients that use more of an API than a function loop, each with its provider's answers. */
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { startScriptedServer } from "./scripted-server.ts";

const model = "gpt-5";
const usage = { input_tokens: 100, output_tokens: 20 };
const DONE = { type: "message", id: "msg", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
const parameters = { type: "object", properties: { query: { type: "string" } } };

function response(id, status, output = []) {
  return { id, object: "response", model, status, output, usage: status === "completed" ? usage : null };
}

/** A loop with one call of a tool, which the application answers with `result`. */
function toolLoop(tool, item, result, stream = false) {
  const call = { id: "item", call_id: `call_${item.type}_${stream}`, status: "completed", ...item };
  const answer = (whole) => (stream ? { events: [{ type: "response.completed", response: whole }] } : { reply: whole });
  async function create(responses, request) {
    const reply = await responses.create({ model, tools: [tool], stream, ...request });
    if (!stream) return reply;
    for await (const event of reply) if (event.type === "response.completed") return event.response;
  }
  return {
    answers: [answer(response("first", "completed", [call])), answer(response("second", "completed", [DONE]))],
    async work({ responses }) {
      const { id, output } = await create(responses, { input: "Go" });
      const { id: _, ...asked } = output[0];
      const input = [{ type: `${asked.type}_output`, call_id: asked.call_id, output: result }];
      await create(responses, { previous_response_id: id, input });
      return asked;
    },
  };
}

const shell = (exit_code, stream) =>
  toolLoop(
    { type: "shell" },
    { type: "shell_call", action: { commands: ["ls"] }, environment: { type: "local" } },
    [{ stdout: "", stderr: "", outcome: { type: "exit", exit_code } }],
    stream,
  );

export const TOOL_APPS = {
  shell: shell(0),
  apply_patch: toolLoop(
    { type: "apply_patch" },
    { type: "apply_patch_call", operation: { type: "delete_file", path: "a.txt" } },
    "Deleted",
    true,
  ),
  computer: toolLoop(
    { type: "computer_use_preview" },
    { type: "computer_call", action: { type: "screenshot" }, pending_safety_checks: [] },
    { type: "computer_screenshot", image_url: "data:image/png;base64,AAAA" },
  ),
  sql: toolLoop({ type: "custom", name: "sql" }, { type: "custom_tool_call", name: "sql", input: "SELECT 1" }, "1"),
  lookup: toolLoop(
    {
      type: "namespace",
      name: "crm",
      description: "Customers",
      tools: [{ type: "function", name: "lookup", parameters }],
    },
    { type: "function_call", namespace: "crm", name: "lookup", arguments: '{"query":"x"}' },
    "Found",
  ),
  robot: toolLoop({ type: "robot" }, { type: "robot_call", move: "left" }, { moved: true }),
};

export const FAILING_SHELL = shell(2, true);

const request = { model, input: "Go", background: true };
const created = (id) => ({ type: "response.created", sequence_number: 0, response: response(id, "queued") });

export const BACKGROUND_APPS = {
  "a polled response": {
    answers: [
      response("polled", "queued"),
      response("polled", "in_progress"),
      response("polled", "completed", [DONE]),
    ].map((reply) => ({ reply })),
    async work({ responses }) {
      let reply = await responses.create(request);
      do reply = await responses.retrieve(reply.id);
      while (reply.status !== "completed");
      return reply.output_text;
    },
  },

  "a response whose stream is dropped and resumed": {
    answers: [
      { events: [created("resumed")], stalls: true },
      { events: [{ type: "response.completed", response: response("resumed", "completed", [DONE]) }] },
    ],
    async work({ responses }) {
      let first;
      for await (first of await responses.create({ ...request, stream: true })) break;
      const types = [];
      let last;
      const query = { stream: true, starting_after: first.sequence_number };
      for await (last of await responses.retrieve(first.response.id, query)) types.push(last.type);
      return types.includes("response.created") ? "The stream began again" : last.response.output[0].content[0].text;
    },
  },

  "a polled interaction": {
    answers: [
      { reply: { id: "v1_polled", status: "in_progress" } },
      {
        reply: {
          ...{ id: "v1_polled", status: "completed" },
          steps: [{ type: "model_output", content: [{ type: "text", text: "Done." }] }],
          usage: { total_input_tokens: 100, total_output_tokens: 20 },
        },
      },
    ],
    async work(_, { interactions }) {
      const { id } = await interactions.create({ ...request, model: "gemini-2.5-flash" });
      return (await interactions.get(id)).steps.at(-1).content[0].text;
    },
  },
};

export const CANCELLING_APP = {
  answers: [
    { events: [created("cancelled")], stalls: true },
    { reply: { ...response("cancelled", "cancelled"), usage } },
  ],
  async work({ responses }) {
    for await (const event of await responses.create({ ...request, stream: true })) {
      return (await responses.cancel(event.response.id)).status;
    }
  },
};

export const COMPACTING_APP = {
  answers: [
    response("first", "completed", [{ type: "function_call", call_id: "compacted", name: "lookup", arguments: "{}" }]),
    { id: "compact", object: "response.compaction", output: [{ type: "compaction", id: "cmp_1" }], usage },
    response("second", "completed", [DONE]),
  ].map((reply) => ({ reply })),
  async work({ responses }) {
    const tools = [{ type: "function", name: "lookup", parameters }];
    const { output } = await responses.create({ model, tools, input: "Go" });
    const result = { type: "function_call_output", call_id: output[0].call_id, output: "Found" };
    const compacted = await responses.compact({ model, input: [{ role: "user", content: "Go" }, ...output, result] });
    return (await responses.create({ model, tools, input: compacted.output })).output_text;
  },
};

export const APPROVING_APP = {
  answers: [
    response("first", "completed", [{ type: "mcp_approval_request", id: "mcpr_1", name: "find", arguments: "{}" }]),
    response("second", "completed", [{ type: "mcp_call", name: "find", output: "Found" }, DONE]),
  ].map((reply) => ({ reply })),
  async work({ responses }) {
    const tools = [{ type: "mcp", server_label: "crm", connector_id: "connector_dropbox" }];
    const { id, output } = await responses.create({ model, tools, input: "Go" });
    const input = [{ type: "mcp_approval_response", approval_request_id: output[0].id, approve: true }];
    return (await responses.create({ model, tools, input, previous_response_id: id })).output_text;
  },
};

/** Runs an application against a server of its own, which has the answers unless `answers` says otherwise. */
export async function runAgainstServer(app, answers = app.answers) {
  const server = await startScriptedServer();
  server.answerWith(...answers);
  try {
    const google = new GoogleGenAI({ apiKey: "none", httpOptions: { baseUrl: server.url } });
    return await app.work(new OpenAI({ baseURL: `${server.url}/v1`, apiKey: "none" }), google);
  } finally {
    await server.stop();
  }
}
