import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { DatabaseSync } from "@photostructure/sqlite";

export const T3 = fileURLToPath(new URL("../bin/t3", import.meta.url));

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

export const INSTANT_AGENT = `case $T3_PHASE in
  plan) echo '{"plan": "Add a file."}' ;;
  code) echo "$T3_RESULT" > "change-$$.txt"; echo '{"summary": "Add a file."}' ;;
  review) echo '{"verdict": "approve", "findings": []}' ;;
  retro) echo '{"lessons": []}' ;;
esac > "$T3_RESULT"`;

/** A home of its own under `parent`, with an environment built from nothing and a repository of 200 files. */
export function createStage(parent) {
  const home = mkdtempSync(join(parent, "home-"));
  const cwd = join(home, "project");
  const env = { PATH: `${dirname(process.execPath)}:${process.env.PATH}`, HOME: home, T3_HOME: join(home, "store") };

  /** Throws on any other exit code, since a command that fails early would look fast. */
  function run(program, args, { exit = 0, input } = {}) {
    const { status, stdout, stderr, error } = spawnSync(program, args, { cwd, env, input, encoding: "utf8" });
    if (status !== exit) throw new Error(`${[program, ...args].join(" ")} exited ${status}: ${error ?? stderr}`);
    return stdout;
  }

  const t3 = (args, options) => run(process.execPath, [T3, ...args], options);

  let tickets = 0;
  /** Delivers a new ticket with an agent and a check that take no time, and gives its state. */
  function deliver(options) {
    const file = join(home, `ticket-${++tickets}.md`);
    writeFileSync(file, `# Add file ${tickets}\n\nAny file will do.\n`);
    const args = ["deliver", file, "--agent", `command:${INSTANT_AGENT}`, "--check", "true", "--json"];
    return JSON.parse(t3(args, options)).state;
  }

  mkdirSync(cwd);
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Bench\nemail = bench@example.invalid\n");
  for (let file = 0; file < 200; file++) writeFileSync(join(cwd, `file-${file}.txt`), `${file}\n`);
  run("git", ["init", "--quiet", "--initial-branch=main"]);
  run("git", ["add", "--all"]);
  run("git", ["commit", "--quiet", "--message", "Start the project"]);
  return { cwd, env, run, t3, deliver };
}

/** Copies a table's rows for tickets 3 to `total`: one in a hundred from T1, and the rest from T2. */
export function copyRows(database, table, ticketColumn, total) {
  const columns = database
    .prepare("select name from pragma_table_info(?)")
    .all(table)
    .map(({ name }) => name)
    .filter((name) => name !== "id" || name === ticketColumn);
  const values = columns.map((name) => (name === ticketColumn ? "n" : name === "key" ? "key || ' ' || n" : name));
  database.exec(`
    with recursive copies(n) as (select 3 union all select n + 1 from copies where n < ${total})
    insert into ${table} (${columns.join()})
    select ${values.join()} from copies cross join ${table} where ${ticketColumn} = iif(n % 100 = 0, 1, 2)`);
}

/** Fills a stage's store with copies of two real tickets: one that waits for approval, and one that was delivered. */
export function storeTickets(stage, total) {
  stage.deliver({ exit: 4 });
  stage.t3(["config", "set", "require_human_approval_to_merge", "false"]);
  stage.deliver();
  const database = new DatabaseSync(join(stage.env.T3_HOME, "teatree.db"));
  copyRows(database, "tickets", "id", total);
  for (const table of ["tasks", "approvals"]) copyRows(database, table, "ticket_id", total);
  database.close();
  const { counts } = JSON.parse(stage.t3(["status", "--json"]));
  if (counts.delivered + counts.in_review !== total) throw new Error(`The store holds ${JSON.stringify(counts)}`);
}
