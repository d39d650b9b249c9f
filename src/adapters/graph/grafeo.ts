import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Graph } from "../../core/ports/graph.js";
import { badUsage, failed, type Failure } from "../../core/problems.js";

const unavailable = (reason: string) =>
  failed(
    "graph_unavailable",
    `Grafeo, the graph engine, does not load on ${process.platform} ${process.arch}.`,
    "Install t3 again, with npm's optional dependencies.",
    reason,
  );

const unreadable = (reason: string) =>
  failed(
    "graph_unreadable",
    `The graph cannot be used: ${reason}`,
    "Name a file that t3 graph made and that nothing has open, or a new one.",
  );

const badQuery = (reason: string) => badUsage("bad_query", `The query failed: ${reason}`, "t3 graph query --help");

/** Starts `engine.js`, which takes one call at a time. The signal kills it, whatever it is doing. */
function startEngine(packageRoot: string, signal: AbortSignal) {
  // In a group of its own, it does not get the terminal's Ctrl-C before t3 does, which would look like a crash.
  const child = fork(join(packageRoot, "src/adapters/graph/engine.js"), {
    env: {},
    execArgv: [],
    stdio: "ignore",
    detached: true,
  });
  const exit = once(child, "exit");

  async function call<T>(method: string, input: unknown, explain: (reason: string) => Failure): Promise<T> {
    child.send({ method, input }, () => {});
    const [reply] = await Promise.race([once(child, "message", { signal }), exit.then(() => [])]);
    if (!reply) throw failed("graph_crashed", "The graph engine died, perhaps for lack of memory.", "Ask for less.");
    if (reply.error !== undefined) throw explain(reply.error);
    return reply.value;
  }

  async function kill() {
    child.kill("SIGKILL");
    await exit;
  }

  return { call, kill, isRunning: () => child.connected && !signal.aborted };
}

/** Lends a graph, which is in memory unless there is a file. That is created if need be. */
export async function withGrafeo<T>(
  { packageRoot, signal }: { packageRoot: string; signal: AbortSignal },
  file: string | undefined,
  work: (graph: Graph) => Promise<T>,
): Promise<T> {
  const { call, isRunning, kill } = startEngine(packageRoot, signal);
  try {
    const version = await call<string>("load", undefined, unavailable);
    await call("open", file, unreadable);
    return await work({
      engine: `Grafeo ${version}`,
      addNodes: (label, nodes) => call("addNodes", { label, nodes }, unreadable),
      addEdges: (type, edges) => call("addEdges", { type, edges }, unreadable),
      query: (cypher) => call("query", cypher, badQuery),
    }).finally(() => isRunning() && call("close", undefined, unreadable));
  } finally {
    await kill();
  }
}
