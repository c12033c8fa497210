/** The exceptions of the demo's agents, in the forms that Node and Python print. */
import type { Exception } from "../../src/runs/finding.ts";

export function closedConnection(number: string): Exception {
  const message = `could not fetch ${number}: socket hang up`;
  const stack = `ErpError: ${message}
    at request (file:///srv/finance/src/erp/client.js:52:11)
    at process.processTicksAndRejections (node:internal/process/task_queues:95:5)
    at async getPurchaseOrder (file:///srv/finance/src/tools/purchase-orders.js:18:17)
    at async runTool (file:///srv/finance/src/agent.js:64:20)
Caused by: Error: socket hang up
    at Socket.socketOnEnd (node:_http_client:528:25)
    at Socket.emit (node:events:536:35)
    at endReadableNT (node:internal/streams/readable:1698:12)`;
  return { type: "ErpError", message, stack };
}

const NO_TEXT = "'NoneType' object has no attribute 'splitlines'";

export const MAIL_WITHOUT_TEXT: Exception = {
  type: "AttributeError",
  message: NO_TEXT,
  stack: `Traceback (most recent call last):
  File "/usr/local/lib/python3.12/site-packages/opentelemetry/trace/__init__.py", line 589, in use_span
    yield span
  File "/usr/local/lib/python3.12/site-packages/opentelemetry/sdk/trace/__init__.py", line 1105, in start_as_current_span
    yield span
  File "/app/inbox/agent.py", line 58, in triage
    messages.append(tool_message(call, result))
                    ^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "/app/inbox/messages.py", line 31, in tool_message
    result["body"] = strip_quotes(result["body"])
                     ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "/app/inbox/mail.py", line 12, in strip_quotes
    lines = body.splitlines()
            ^^^^^^^^^^^^^^^
AttributeError: ${NO_TEXT}
`,
};
