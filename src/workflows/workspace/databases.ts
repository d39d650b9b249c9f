import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { DatabaseConfig } from "../../core/overlay.js";
import { fillIn } from "../../core/placeholders.js";
import { failed, hasCode } from "../../core/problems.js";
import { slug } from "../../core/text.js";
import type { Worktree } from "../../store/schema.js";
import { copySqlite } from "../../store/sqlite.js";
import { type DatabaseRow, forgetDatabase, listDatabases, saveDatabase } from "../../store/stacks.js";
import { expandPath, isFile, requireInside } from "../files.js";
import { type Job, nameOf } from "../job.js";
import { runOverlayCommand } from "../projects/overlay-code.js";
import type { Repo } from "../projects/project.js";

/** One kind of database. `name` is always one that t3 chose. */
interface Engine {
  url(name: string): string;
  create(name: string): Promise<void>;
  drop(name: string): Promise<void>;
  exists(name: string): Promise<boolean>;
}

const sqliteFiles = (name: string) => ["", "-wal", "-shm", "-journal"].map((suffix) => name + suffix);

function sqliteEngine(job: Job, template: string | undefined): Engine {
  const inWorkspace = (name: string) => requireInside(job.ticket.dir ?? "", name);
  return {
    url: (name) => name,
    exists: async (name) => existsSync(name),
    drop: async (name) => sqliteFiles(inWorkspace(name)).forEach((file) => rmSync(file, { force: true })),
    async create(name) {
      if (template && !isFile(template))
        throw failed("database_failed", `There is no database at ${template}.`, 'Correct "template" in the overlay.');
      mkdirSync(dirname(inWorkspace(name)), { recursive: true });
      if (template) copySqlite(template, name);
      else writeFileSync(name, "", { flag: "wx" });
    },
  };
}

function commandEngine(job: Job, repo: Repo, config: Extract<DatabaseConfig, { kind: "command" }>): Engine {
  const fill = (text: string, name: string) =>
    fillIn(text, new Map([["database.name", name]]), `${repo.name}: database`);
  // These hold the keys to a server, so they run in the user's checkout and never in a ticket's.
  const run = async (command: string, name: string) => {
    await runOverlayCommand(job.context, fill(command, name), {
      cwd: repo.config.path,
      env: { T3_DATABASE_NAME: name },
    });
  };
  return {
    url: (name) => fill(config.url, name),
    create: (name) => run(config.create, name),
    drop: (name) => run(config.drop, name),
    exists: async () => true,
  };
}

async function engineOf(job: Job, repo: Repo, row: Pick<DatabaseRow, "kind" | "name">): Promise<Engine> {
  const config = repo.config.database;
  const inCheckout = (path: string | undefined) => path && expandPath(path, repo.config.path, job.context.userHome);
  if (config?.kind !== row.kind) {
    const message = `${nameOf(job)} has the ${row.kind} database ${row.name}, but the overlay no longer says how to reach it.`;
    throw failed(
      "database_failed",
      message,
      `Put ${repo.name}'s "database" back until the workspace has been cleaned.`,
    );
  }
  if (config.kind === "sqlite") return sqliteEngine(job, inCheckout(config.template));
  if (config.kind === "command") return commandEngine(job, repo, config);
  const server = await job.context.adapters.postgres(config.url);
  return {
    url: (name) => server.urlOf(name),
    create: (name) => server.create(name, { template: config.template, dump: inCheckout(config.dump) }),
    drop: (name) => server.drop(name),
    exists: (name) => server.exists(name),
  };
}

export const databaseUrl = async (job: Job, repo: Repo, row: DatabaseRow): Promise<string> =>
  (await engineOf(job, repo, row)).url(row.name);

export const databaseOf = async ({ context, ticket }: Job, repo: Repo): Promise<DatabaseRow | undefined> =>
  (await listDatabases(context.store, ticket.id)).find((row) => row.repo === repo.name);

/** The random ending is what makes sure that nobody else's database has the name. */
export async function nameDatabase(job: Job, repo: Repo, worktree: Worktree): Promise<void> {
  const config = repo.config.database;
  if (!config || (await databaseOf(job, repo))) return;
  const unique = ["t3", nameOf(job), slug(repo.name).slice(0, 30), Math.random().toString(36).slice(2, 12)]
    .join("_")
    .toLowerCase()
    .replaceAll("-", "_");
  const file =
    config.kind === "sqlite" &&
    (config.path ? join(worktree.path, config.path) : join(worktree.path, "..", `${unique}.sqlite`));
  if (file && existsSync(file)) {
    const message = `${file} is already there, and t3 replaces only databases that it made.`;
    throw failed("database_exists", message, "Move it away, then run the command again.");
  }
  const row = { ticket_id: job.ticket.id, repo: repo.name, kind: config.kind, name: file || unique, ready: 0 };
  await job.context.store.write((tx) => saveDatabase(tx, row));
}

/** An overlay's drop command may well fail on a database that was never finished. */
async function dropFrom(engine: Engine, { name, kind, ready }: DatabaseRow): Promise<void> {
  try {
    await engine.drop(name);
  } catch (error) {
    if (ready || kind !== "command" || !hasCode(error, "overlay_failed")) throw error;
  }
}

/** Makes the database unless it is there and whole. `finish` runs on a new one, which counts as whole only after it. */
export async function ensureDatabase(
  job: Job,
  repo: Repo,
  finish: () => Promise<void>,
  { afresh = false } = {},
): Promise<void> {
  const row = await databaseOf(job, repo);
  if (!row) return;
  const engine = await engineOf(job, repo, row);
  if (row.ready && !afresh && (await engine.exists(row.name))) return;
  const save = (ready: number) => job.context.store.write((tx) => saveDatabase(tx, { ...row, ready }));
  job.context.audience.activity(`Making ${repo.name}'s database`);
  await save(0);
  await dropFrom(engine, row);
  await engine.create(row.name);
  await finish();
  await save(1);
}

export async function dropDatabase(job: Job, repo: Repo): Promise<void> {
  const row = await databaseOf(job, repo);
  if (!row) return;
  await dropFrom(await engineOf(job, repo, row), row);
  await job.context.store.write((tx) => forgetDatabase(tx, row));
}

/** The files of a SQLite database that lives inside a worktree, as paths in it. */
export function databaseFiles({ config: { database } }: Repo): string[] {
  return database?.kind === "sqlite" && database.path ? sqliteFiles(join(database.path)) : [];
}

/** The same for the one that t3 is on record as having made, whatever the overlay says now. */
export async function madeDatabaseFiles(job: Job, repo: Repo, worktree: Worktree): Promise<string[]> {
  const row = await databaseOf(job, repo);
  return row?.kind === "sqlite" ? sqliteFiles(relative(worktree.path, row.name)) : [];
}
