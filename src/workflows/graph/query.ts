import { existsSync } from "node:fs";
import type { Graph, GraphAnswer } from "../../core/ports/graph.js";
import { badUsage, failed } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { findScope } from "../agent/workplace.js";
import { expandPath } from "../files.js";
import { project } from "./project.js";

const SMOKE_NODE = "MERGE (:SmokeTest {name: 'teatree'})";
const SMOKE_MARKER = "graph smoke";

function withGraph<T>(context: Context, database: string | undefined, work: (graph: Graph) => Promise<T>) {
  const file = database && expandPath(database, context.cwd, context.userHome);
  const isNew = file && !existsSync(file);
  return context.adapters.withGraph(file, (graph) => {
    if (isNew) context.audience.note(`Created an empty graph in ${file}`);
    return work(graph);
  });
}

/** Asks the graph in a file, or else a copy of the current overlay's records. */
export const queryGraph = (context: Context, cypher: string, database: string | undefined): Promise<GraphAnswer> =>
  withGraph(context, database, async (graph) => {
    if (database) return graph.query(cypher);
    const { overlay, repo } = await findScope(context, {});
    if (!overlay) context.audience.note("This folder is in no repository, so it has no tickets. --overlay names one.");
    await project(context.store, { overlay, repo: overlay ? "" : repo }, graph);
    const smoked = context.store.db.selectFrom("markers").select("at").where("name", "=", SMOKE_MARKER);
    if (await smoked.executeTakeFirst()) await graph.query(SMOKE_NODE);
    const answer = await graph.query(cypher);
    if (answer.changes === 0) return answer;
    throw badUsage(
      "graph_read_only",
      "That query writes, but this graph is a copy of t3's records. Nothing was kept.",
      "Add --database FILE for a graph of your own.",
    );
  });

/** Writes a node and reads it back. However often it runs, a file gains only the one. */
export const smokeGraph = (context: Context, database?: string): Promise<GraphAnswer & { engine: string }> =>
  withGraph(context, database, async (graph) => {
    await graph.query(SMOKE_NODE);
    const answer = await graph.query("MATCH (n:SmokeTest) RETURN n.name");
    if (answer.rows.some((row) => row["n.name"] === "teatree")) return { ...answer, engine: graph.engine };
    throw failed("graph_broken", `${graph.engine} lost the node that it was given.`, "Install t3 again.");
  });

/** With no file there is no graph to keep that node, so the store notes it, and each later copy of the records has it. */
export async function keepSmokeNode({ store }: Context): Promise<void> {
  await store.write(({ db, now }) =>
    db
      .insertInto("markers")
      .values({ name: SMOKE_MARKER, at: now })
      .onConflict((conflict) => conflict.doNothing())
      .execute(),
  );
}
