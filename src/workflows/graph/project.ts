import { groupBy } from "../../core/lists.js";
import { ticketName } from "../../core/machines/ticket.js";
import type { Graph, Properties } from "../../core/ports/graph.js";
import type { Scope } from "../../core/run-options.js";
import { isoTime } from "../../core/time.js";
import { listMemories } from "../../store/memories.js";
import { runsIn } from "../../store/runs.js";
import type { Reader } from "../../store/store.js";

async function readRecords({ db }: Reader, scope: Scope) {
  const tickets = db.selectFrom("tickets").where("overlay", "=", scope.overlay);
  const ids = tickets.select("id");
  return {
    tickets: await tickets
      .select(["id", "title", "state", "repo", "source", "branch", "created_at", "moved_at"])
      .execute(),
    pulls: await db
      .selectFrom("pull_requests")
      .select(["ticket_id", "repo", "number", "url", "state", "head"])
      .where("ticket_id", "in", ids)
      .execute(),
    touches: await db.selectFrom("touched_files").selectAll().where("ticket_id", "in", ids).execute(),
    runs: await runsIn({ db }, scope)
      .select(["id", "ticket_id", "phase", "runner", "model", "outcome", "cost_usd", "started_at", "ended_at"])
      .execute(),
    memories: await listMemories({ db }, scope),
  };
}

/** The words of a text that could be paths, without the full stop that may follow one. */
const pathsIn = (text: string) => new Set(text.match(/[\p{L}\p{N}_@./-]*[\p{L}\p{N}_]/gu));

/** Copies one overlay's records into a graph. `docs/graph.md` describes the result. */
export async function project(store: Reader, scope: Scope, graph: Graph): Promise<void> {
  const { tickets, pulls, touches, runs, memories } = await readRecords(store, scope);

  /** Gives each row with its node's id. */
  async function add<Row>(label: string, rows: Row[], describe: (row: Row) => Properties) {
    const ids = await graph.addNodes(label, rows.map(describe));
    return rows.map((row, index) => ({ ...row, node: ids[index] }));
  }
  type End = number | undefined;
  const link = (type: string, pairs: [End, End][]) =>
    graph.addEdges(
      type,
      pairs.filter((pair): pair is [number, number] => !pair.includes(undefined)),
    );

  const ticketNodes = await add("Ticket", tickets, ({ id, created_at, moved_at, ...rest }) => ({
    name: ticketName(id),
    ...rest,
    created_at: isoTime(created_at),
    moved_at: isoTime(moved_at),
  }));
  const ticketNode = new Map<number | null, End>(ticketNodes.map(({ id, node }) => [id, node]));
  const linkFromTickets = (type: string, rows: { ticket_id: number | null; node: End }[]) =>
    link(
      type,
      rows.map(({ ticket_id, node }) => [ticketNode.get(ticket_id), node]),
    );

  await linkFromTickets("OPENED", await add("PullRequest", pulls, ({ ticket_id: _ticket, ...rest }) => rest));
  await linkFromTickets(
    "RAN",
    await add("Run", runs, ({ ticket_id: _ticket, started_at, ended_at, ...rest }) => ({
      ...rest,
      started_at: isoTime(started_at),
      seconds: ended_at && (ended_at - started_at) / 1000,
    })),
  );

  const keyOf = ({ repo, path }: { repo: string; path: string }) => `${repo}/${path}`;
  const distinct = [...new Map(touches.map((touch) => [keyOf(touch), touch])).values()];
  const files = await add("File", distinct, ({ repo, path }) => ({ repo, path }));
  const fileNode = new Map(files.map((file) => [keyOf(file), file.node]));
  await linkFromTickets(
    "TOUCHED",
    touches.map((touch) => ({ ...touch, node: fileNode.get(keyOf(touch)) })),
  );

  const filesAt = groupBy(files, ({ path }) => path);
  const memoryNodes = await add("Memory", memories, ({ id, content, tags, created_at }) => ({
    id,
    content,
    tags,
    created_at: isoTime(created_at),
  }));
  const sources = new Map(ticketNodes.map(({ id, node }) => [`from:${ticketName(id)}`, node]));
  await link(
    "LEARNED_FROM",
    memoryNodes.flatMap(({ tags, node }) => tags.map((tag): [End, End] => [node, sources.get(tag)])),
  );
  await link(
    "MENTIONS",
    memoryNodes.flatMap(({ content, node }) =>
      [...pathsIn(content)].flatMap((path) => filesAt.get(path) ?? []).map((file): [End, End] => [node, file.node]),
    ),
  );
}
