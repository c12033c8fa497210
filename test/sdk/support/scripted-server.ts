import { serverSent } from "../../support/provider/script.ts";
import { listen } from "./rig.ts";

/**
 * A provider on loopback that gives prepared answers in turn, each `{ status, headers, reply }` or `{ events }`. With
 * `stalls`, a stream stays open after its events.
 */
export async function startScriptedServer() {
  let answers = [];
  const server = await listen((_request, _body, response) => {
    const { status = 200, headers, reply, events, stalls } = answers.shift() ?? { status: 404, reply: {} };
    response.writeHead(status, { "content-type": events ? "text/event-stream" : "application/json", ...headers });
    response.write(events ? events.map(serverSent).join("") : JSON.stringify(reply));
    if (!stalls) response.end();
  });
  return {
    ...server,
    answerWith(...given) {
      answers = given;
    },
  };
}
