// An HTTP proxy that lets a confined command reach the allowed hosts and no other. It never looks inside a tunnel.
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { isListed, isListedExactly, isLocal, skipsProxy } from "./hosts.js";
import { onlyAt, splice, streaming } from "./relay.js";

class Blocked extends Error {
  constructor({ hostname, port }, entry) {
    super(`t3's sandbox blocked ${hostname}:${port}. To permit it, add "${entry}" to allowed_hosts in the overlay.`);
  }
}

const unbracketed = (hostname) => hostname.replace(/^\[|\]$/g, "");

function destinationOf(address) {
  const url = new URL(address);
  if (url.protocol !== "http:") throw new Error(`${url.protocol} needs a tunnel`);
  return { hostname: url.hostname, port: Number(url.port || 80), host: url.host, path: url.pathname + url.search };
}

/** The user's own proxy for this destination, if there is one. */
function upstreamFor(scheme, destination, env) {
  const setting = (name) => env[`${name}_proxy`] || env[`${name.toUpperCase()}_PROXY`] || "";
  const address = setting(scheme);
  if (!address || skipsProxy(setting("no"), destination)) return undefined;
  return new URL(address.includes("://") ? address : `http://${address}`);
}

async function askUpstream(upstream, { headers, ...options }) {
  const { username, password, protocol, hostname, port } = upstream;
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
  const isSecure = protocol === "https:";
  const send = isSecure ? (await import("node:https")).request : request;
  return send({
    ...options,
    host: unbracketed(hostname),
    port,
    // Node would check the certificate against the Host header, which names the destination.
    servername: /^[\d.]+$|^\[/.test(hostname) ? "" : hostname,
    headers: { ...headers, ...(username && { "proxy-authorization": `Basic ${login}` }) },
  });
}

/** How to get to a destination: through the user's proxy, or by these options for `connect`. Throws if it is blocked. */
async function route(scheme, destination, allowedHosts, env) {
  const { hostname, port } = destination;
  if (!isListed(allowedHosts, destination)) throw new Blocked(destination, hostname);
  const upstream = upstreamFor(scheme, destination, env);
  const direct = { host: unbracketed(hostname), port };
  if (isListedExactly(allowedHosts, destination)) return { upstream, direct };

  // Behind a proxy, outside names often do not resolve.
  const addresses = await lookup(direct.host, { all: true }).catch((error) => (upstream ? [] : Promise.reject(error)));
  if (addresses.some(({ address }) => isLocal(address))) throw new Blocked(destination, `${hostname}:${port}`);
  return { upstream, direct: { ...direct, ...onlyAt(addresses) } };
}

async function openTunnel({ upstream, direct }, { hostname, port }) {
  if (!upstream) {
    const socket = connect({ ...direct, ...streaming });
    await once(socket, "connect");
    return socket;
  }
  const host = `${hostname}:${port}`;
  const asking = await askUpstream(upstream, { method: "CONNECT", path: host, headers: { host } });
  const [{ statusCode }, socket, head] = await once(asking.end(), "connect");
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`your proxy answered ${statusCode}`);
  }
  socket.unshift(head);
  return socket;
}

/** A server that is not yet listening. `env` holds the user's own proxy variables. */
export function createProxy(allowedHosts, env) {
  const reported = new Set();

  /** Few programs show what a proxy answered, so a refusal goes to the command's error stream too. */
  function explain(error) {
    const isBlocked = error instanceof Blocked;
    const text = isBlocked ? error.message : `t3's sandbox could not connect: ${error.message || error.code}`;
    if (!reported.has(text)) console.error(text);
    reported.add(text);
    return { status: isBlocked ? 403 : 502, body: `${text}\n` };
  }

  async function forward(incoming, response) {
    const destination = destinationOf(incoming.url);
    const { upstream, direct } = await route("http", destination, allowedHosts, env);
    const { host, path } = destination;
    const options = { method: incoming.method, headers: { ...incoming.headers, host } };
    const outgoing = upstream
      ? await askUpstream(upstream, { ...options, path: `http://${host}${path}` })
      : request({ ...options, ...direct, path });
    incoming.pipe(outgoing.on("error", () => {}));
    const [answer] = await once(outgoing, "response");
    pipeline(answer, response.writeHead(answer.statusCode, answer.rawHeaders), () => {});
  }

  async function tunnel(incoming, client, head) {
    const destination = destinationOf(`http://${incoming.url}`);
    const server = await openTunnel(await route("https", destination, allowedHosts, env), destination);
    client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    server.write(head);
    splice(client, server);
  }

  return createServer({ requestTimeout: 0 })
    .on("request", (incoming, response) => {
      forward(incoming, response).catch((error) => {
        const { status, body } = explain(error);
        response.writeHead(status).end(body);
      });
    })
    .on("connect", (incoming, client, head) => {
      client.on("error", () => {});
      tunnel(incoming, client, head).catch((error) => {
        const { status, body } = explain(error);
        client.end(`HTTP/1.1 ${status} Not connected\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
      });
    });
}
