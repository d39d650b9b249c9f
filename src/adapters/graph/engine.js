// Grafeo cannot cancel a query, so it runs in this process of its own, which can be killed. It answers each message
// from grafeo.ts with the method's value or its error.
import { createRequire } from "node:module";

let grafeo;
let db;

/** An integer that a JSON number cannot hold becomes a string. */
const asJson = (rows) =>
  JSON.parse(JSON.stringify(rows, (_key, value) => (typeof value === "bigint" ? String(value) : value)));

const methods = {
  load() {
    grafeo = createRequire(import.meta.url)("@grafeo-db/js");
    return grafeo.version();
  },
  open: (file) => void (db = grafeo.GrafeoDB.create(file)),
  addNodes: ({ label, nodes }) => db.batchCreateNodesWithProps(label, nodes),
  addEdges: ({ type, edges }) => db.batchCreateEdges(edges.map(([src, dst]) => ({ src, dst, type }))),
  async query(cypher) {
    const result = await db.executeCypher(cypher);
    const changes = Object.values({ ...result.counters }).reduce((sum, each) => sum + each, 0);
    return { columns: result.columns, rows: asJson(result.toArray()), changes };
  },
  close: () => db.close(),
};

async function answer({ method, input }) {
  try {
    process.send({ value: await methods[method](input) });
  } catch (error) {
    process.send({ error: error.message.replace(/^.*GRAFEO-\w+: /, "") });
  }
}

process.on("message", (message) => void answer(message));
// t3 has died. An ordinary exit would wait for the query.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
