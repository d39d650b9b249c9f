import { type Kysely, sql } from "kysely";
import { openTaskStates } from "../core/machines/task.js";
import { type Failure, failed } from "../core/problems.js";
import { isPostgres } from "./postgres/dialect.js";
import type { Schema } from "./schema.js";
import { createFeatureTables } from "./tables/features.js";
import { createMachineTables } from "./tables/machines.js";
import { createNextId, tableMaker } from "./tables/maker.js";
import { createMemoryTables } from "./tables/memories.js";

// prettier-ignore
async function createTables(db: Kysely<Schema>) {
  if (isPostgres(db)) await createNextId(db);
  const table = tableMaker(db);
  await table("tickets", {
    id: "id", key: "text", overlay: "text", repo: "text", issue: "bigint?", source: "text", title: "text",
    state: "text", hold: "text?", branch: "text?", dir: "text?", rounds: "integer=0", created_at: "bigint",
    moved_at: "bigint", used_at: "bigint=0", options: "text", feedback: "text?", guidance: "text", words: "text",
    heard: "text", plan: "text?", text: "text",
  }, { unique: ["key"], indexes: [["state", "overlay"], ["overlay"], ["branch"], ["source"], ["dir"]] });
  await table("worktrees", {
    id: "id", ticket_id: "ticket", repo: "text", machine: "text", path: "text", git_dir: "text?", base: "text",
    base_sha: "text", head: "text", setup_sha: "text?", state: "text", footprint: "text",
  }, { unique: ["ticket_id", "repo"] });
  await table("ports", {
    ticket_id: "ticket", repo: "text", name: "text", machine: "text", port: "integer",
  }, { unique: ["machine", "port"], indexes: [["ticket_id"]] });
  await table("services", {
    ticket_id: "ticket", repo: "text", name: "text", mark: "text", process: "text?", started_with: "text",
    started_at: "bigint",
  }, { unique: ["ticket_id", "name"] });
  await table("databases", {
    ticket_id: "ticket", repo: "text", kind: "text", name: "text", ready: "integer",
  }, { unique: ["ticket_id", "repo"] });
  await table("pull_requests", {
    id: "id", ticket_id: "ticket", repo: "text", number: "bigint", url: "text", head: "text", pushed_at: "bigint",
    state: "text", text_sent: "text?", text_seen: "text?",
  }, { unique: ["ticket_id", "repo", "number"], indexes: [["url"]] });
  await table("evidence", {
    id: "id", ticket_id: "ticket", repo: "text", kind: "text", sha: "text", passed: "integer", origin: "text",
    run_id: "integer?", actor: "text", at: "bigint", detail: "text",
  }, { indexes: [["ticket_id"], ["sha"]] });
  await table("tasks", {
    id: "id", kind: "text", ticket_id: "ticket?", key: "text", machine: "text", state: "text", token: "integer=0",
    owner: "text?", lease_until: "bigint?", lost_leases: "integer=0", waiting: "text?", wake_at: "bigint?",
    attempts: "integer=0", error_code: "text?", created_at: "bigint", moved_at: "bigint=0", chore: "text?",
    error: "text?",
  }, { indexes: [["state", "wake_at"], ["state", "machine", "kind"], ["ticket_id"], ["key"]] });
  await db.schema.createIndex("one_open_task_per_key").on("tasks").column("key").unique()
    .where(sql.ref("state"), "in", openTaskStates).execute();
  await table("runs", {
    id: "id", ticket_id: "ticket?", overlay: "text", repo: "text", phase: "text", runner: "text",
    conversation: "text?", outcome: "text?",
    model: "text?", cost_usd: "double precision=0", input_tokens: "bigint=0", cache_read_tokens: "bigint=0",
    output_tokens: "bigint=0", account: "text", lane: "text", budget_usd: "double precision", started_at: "bigint",
    ended_at: "bigint?", parent: "text?", process: "text?", mark: "text?", error_code: "text?", waiting: "text?",
    options: "text?", title: "text?", summary: "text?",
  }, { indexes: [["ticket_id", "started_at", "cost_usd"], ["started_at"], ["overlay"], ["overlay", "phase"], ["conversation"], ["outcome"]] });
  // It holds all that a report of costs adds up, in the order that the report groups by.
  await db.schema.createIndex("runs_for_costs").on("runs")
    .columns(["model", "lane", "phase", "started_at", "ticket_id", "cost_usd", "input_tokens", "cache_read_tokens", "output_tokens"]).execute();
  await table("events", {
    id: "id", ticket_id: "ticket?", run_id: "integer?", kind: "text", actor: "text", at: "bigint", message: "text",
    data: "text",
  }, { indexes: [["kind"], ["ticket_id"], ["run_id"]] });
  await table("transcripts", { id: "id", run_id: "integer", kind: "text", content: "text" }, { indexes: [["run_id"]] });
  await table("approvals", {
    id: "id", ticket_id: "ticket?", subject: "text", action: "text", target: "text", state: "text",
    created_at: "bigint", decided_at: "bigint?", overlay: "text?", summary: "text", commits: "text", detail: "text",
  }, { indexes: [["subject"], ["state"]] });
  await table("questions", {
    id: "id", ticket_id: "ticket?", key: "text", state: "text", created_at: "bigint", overlay: "text?", question: "text",
    answer: "text?",
  }, { indexes: [["ticket_id"], ["state"]] });
  await table("workers", {
    machine: "text", process: "text", started_at: "bigint", seen_at: "bigint",
  }, { unique: ["machine"] });
  await table("attendants", { ticket_id: "ticket", process: "text" });
  await table("loops", {
    name: "text", enabled: "integer", last_run_at: "bigint?", failures: "integer", errors: "text", notices: "text",
  }, { unique: ["name"] });
  await table("holds", { account: "text", until: "bigint" }, { unique: ["account"] });
  await table("markers", { name: "text", at: "bigint" }, { unique: ["name"] });
  await table("identities", { login: "text", host: "text" }, { unique: ["login", "host"] });
  await table("lanes", { lane: "text", ticket_id: "ticket" }, { unique: ["lane"] });
  await table("responses", { key: "text", at: "bigint", response: "text" }, { unique: ["key"] });
  await table("outside_writes", {
    key: "text", ticket_id: "ticket?", approval_id: "integer?", state: "text", at: "bigint",
  }, { unique: ["key"] });
  await table("settings", { scope: "text", key: "text", value: "text" }, { unique: ["scope", "key"] });
  await table("overlays", { name: "text", file: "text" }, { unique: ["name"] });
  await table("local_pulls", {
    repository: "text", number: "integer", branch: "text", base: "text", state: "text", merged_head: "text?",
    merge_commit: "text?", title: "text", body: "text",
  }, { unique: ["repository", "number"], indexes: [["repository", "branch"]] });
  await createFeatureTables(table);
  await createMachineTables(table);
  await createMemoryTables(db);
}

/** A store's version is the number of these that it has had. Once released, an entry never changes. */
export const migrations = [createTables];

export const tooNew = (): Failure =>
  failed("store_too_new", "The store was written by a newer t3, and has been left alone.", "Update t3.");

export const versionOf = async (db: Kysely<Schema>): Promise<number> =>
  (await db.selectFrom("schema_version").select("version").executeTakeFirst())?.version ?? 0;

export const createVersionTable = (db: Kysely<Schema>): Promise<void> =>
  db.schema.createTable("schema_version").ifNotExists().addColumn("version", "integer").execute();

export async function runMigrations(tx: Kysely<Schema>, from: number, to: number): Promise<void> {
  for (const migration of migrations.slice(from, to)) await migration(tx);
  await tx.deleteFrom("schema_version").execute();
  await tx.insertInto("schema_version").values({ version: to }).execute();
}

/** Brings a store up to this release, once it has been backed up into `home`. */
export const migrate = (db: Kysely<Schema>, home: string): Promise<void> =>
  db.transaction().execute(async (tx) => {
    const version = await versionOf(tx);
    if (version > migrations.length) throw tooNew();
    if (version === migrations.length) return;
    if (version > 0) await (await import("./backup.js")).keepBackup(tx, home, `version-${version}`);
    await runMigrations(tx, version, migrations.length);
  });
