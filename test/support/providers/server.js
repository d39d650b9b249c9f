import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { findProvider } from "../../../src/core/models/providers.js";
import { wires } from "./wires.js";

export const KEY = "sk-dummy-0123456789";

export const say = (text) => ({ text });

/** A call of a workspace tool needs the prefix, as in `call("workspace_read_file", { path: "a" })`. */
export const call = (name, input = {}, id) => ({ calls: [{ name, input, id }] });

/** One reply with the text and the calls of several. */
export const together = (...replies) => ({
  text: replies.map(({ text }) => text ?? "").join(""),
  calls: replies.flatMap(({ calls }) => calls ?? []),
});

export const httpError = (status, message, headers = {}) => ({ status, message, headers });

/** The reply's content arrives but its ending does not. The connection is then `closed`, `reset` or `stalled`. */
export const cut = (reply, how) => ({ ...reply, ending: null, how });

/** The status is 200 and the reply has begun, when the stream itself reports an error. */
export const streamError = (error) => ({
  ...cut(say("So far"), "closed"),
  lastEvent: { type: "error", sequence_number: 9, error },
});

/**
 * A provider on loopback that gives the script's replies in order, in its own wire format. A reply may be a function of
 * the request. An unscripted request or an unused reply fails the test. `env` points t3 at it.
 */
export async function startProvider(provider, script = []) {
  const { wire: format, url_variable, key_variable } = findProvider(provider);
  const wire = wires[format];
  const replies = script.flat();
  const requests = [];
  const mistakes = [];

  async function answer(incoming, response) {
    const raw = await readText(incoming);
    const request = { headers: incoming.headers, key: wire.keyOf(incoming.headers), raw, body: JSON.parse(raw) };
    requests.push(request);
    if (!wire.path.test(incoming.url)) throw new Error(`${incoming.url} is not ${provider}'s address.`);
    const next = replies.shift();
    if (!next) throw new Error(`Request ${requests.length} is unscripted. It ends: ${raw.slice(-300)}`);
    const reply = typeof next === "function" ? await next(request) : next;
    if (reply.status) {
      response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
      return response.end(JSON.stringify(reply.body ?? wire.error(reply.message, reply.status)));
    }
    const calls = (reply.calls ?? []).map((each, index) => ({
      ...each,
      id: each.id ?? `c${requests.length}_${index}`,
    }));
    const events = [...wire.events({ ending: "done", ...reply, calls }), ...(reply.lastEvent ? [reply.lastEvent] : [])];
    const stream = events.map(wire.frame).join("");
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (reply.how === "stalled") return response.write(stream);
    return reply.how === "reset" ? response.write(stream, () => response.destroy()) : response.end(stream);
  }

  const server = createServer((incoming, response) => {
    answer(incoming, response).catch((error) => {
      mistakes.push(error.message);
      response.writeHead(400).end();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
    expect({ mistakes, unusedReplies: replies }).toEqual({ mistakes: [], unusedReplies: [] });
  });

  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return {
    url,
    env: { [url_variable]: url, [key_variable]: KEY },
    requests,
    reply: (...more) => void replies.push(...more.flat()),
  };
}
