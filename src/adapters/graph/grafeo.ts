import { createRequire } from "node:module";
import type * as Grafeo from "@grafeo-db/js";
import type { Graph } from "../../core/ports/graph.js";
import { badUsage, failed, messageOf } from "../../core/problems.js";

const reasonOf = (error: unknown) => messageOf(error).replace(/^.*GRAFEO-\w+: /, "");

function load(): typeof Grafeo {
  try {
    // It is native, and so stays out of the bundle.
    return createRequire(import.meta.url)("@grafeo-db/js");
  } catch (error) {
    const message = `Grafeo, the graph engine, does not load on ${process.platform} ${process.arch}.`;
    throw failed("graph_unavailable", message, "Install t3 again, with npm's optional dependencies.", error);
  }
}

function open({ GrafeoDB }: typeof Grafeo, file: string | undefined) {
  try {
    return GrafeoDB.create(file);
  } catch (error) {
    const next = "Name a file that t3 graph made and that nothing has open, or a new one.";
    throw failed("graph_unreadable", `The graph cannot be used: ${reasonOf(error)}`, next, error);
  }
}

/** An integer that a JSON number cannot hold becomes a string. */
const asJson = (rows: unknown) =>
  JSON.parse(JSON.stringify(rows, (_key, value) => (typeof value === "bigint" ? String(value) : value)));

/** In memory, unless there is a file, which is created if need be. */
export function openGraph(file: string | undefined): Graph {
  const grafeo = load();
  const db = open(grafeo, file);
  return {
    engine: `Grafeo ${grafeo.version()}`,
    addNodes: (label, nodes) => db.batchCreateNodesWithProps(label, nodes),

    async addEdges(type, edges) {
      await db.batchCreateEdges(edges.map(([src, dst]) => ({ src, dst, type })));
    },

    async query(cypher) {
      const result = await db.executeCypher(cypher).catch((error: unknown) => {
        throw badUsage("bad_query", `The query failed: ${reasonOf(error)}`, "t3 graph query --help", error);
      });
      const changes = Object.values({ ...result.counters }).reduce((sum, each) => sum + each, 0);
      return { columns: result.columns, rows: asJson(result.toArray()), changes };
    },

    close: () => db.close(),
  };
}
