import { once } from "node:events";
import type { IncomingMessage } from "node:http";

/** A model may think for minutes before it says anything. */
const SILENCE_MS = 10 * 60_000;

/**
 * As much of `fetch` as the providers use. Node's own made a run of twenty steps a fifth slower.
 * It follows no redirect, which would carry the key to another address.
 */
export const post: typeof fetch = async (address, { method, headers, body, signal } = {}) => {
  const url = new URL(address as string);
  const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const options = { method, headers: headers as Record<string, string>, signal: signal ?? undefined };
  const sent = request(url, { ...options, timeout: SILENCE_MS });
  sent.on("timeout", () => sent.destroy(new Error("the server went silent")));
  // Once there is a response, its body reports the same error.
  sent.on("error", () => {}).end(body);
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  // Given the bare response, Node would throw an uncaught error if the reader gave up just as it ended.
  return new Response(ReadableStream.from(response), {
    status: response.statusCode,
    headers: Object.entries(response.headers).map(([name, value]): [string, string] => [name, String(value)]),
  });
};
