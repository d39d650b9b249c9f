import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { identify } from "../../src/adapters/process/identity.js";
import { processes } from "../../src/adapters/process/processes.js";
import { readTable } from "../support/database.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld, sampleProject } from "../support/world.js";

/** A project whose server answers with its process id and variables, and exits when asked for /crash. */
export const serverProject = {
  ...sampleProject,
  ".gitignore": ".env\n*.log\n*.local\nbuild/\nnode_modules/\n",
  "server.cjs": `
    require("http").createServer((request, response) => {
      if (request.url === "/crash") process.exit(1);
      console.log("asked for " + request.url);
      response.statusCode = request.url === "/broken" ? 500 : 200;
      response.end(JSON.stringify({ pid: process.pid, ...process.env }));
    }).listen(process.env.PORT, "127.0.0.1");`,
};

export const server = { run: "node server.cjs", ready: "/health" };

export const ask = async (url) => (await fetch(url, { headers: { connection: "close" } })).json();

export const read = (...path) => readFileSync(join(...path), "utf8");

/** Cleanup tells t3's own files by their change times, and a file system's clock is coarser than a test is quick. */
export const aMomentLater = () => sleep(25);

export const isRunning = (pid) => processes.isAlive(identify(pid));

/** A world that stops every service when its test ends, whatever has become of the overlay. */
export async function createStackWorld(options) {
  const world = await createWorld({ files: serverProject, ...options });
  const t3Home = join(world.home, ".local/share/teatree");

  const rowsOf = (table) => readTable(t3Home, world.env, table);

  onTestFinished(async () => {
    if (!existsSync(t3Home)) return;
    for (const row of rowsOf("services")) await processes.stopTree(row.process, row.mark);
  });

  /** Writes a ticket, and gives its path. */
  function ticket(title, body = "It needs doing.") {
    writeFiles(world.dir, { [`tickets/${title}.md`]: `# ${title}\n\n${body}\n` });
    return join(world.dir, "tickets", `${title}.md`);
  }

  /** Makes a ticket's workspace. `path` is that of its first worktree, and `url` that of its first service. */
  async function open(title = "Fix the sum", ...flags) {
    const workspace = await world.json(["workspace", "ticket", ticket(title), ...flags]);
    await aMomentLater();
    return { ...workspace, path: workspace.worktrees[0].path, url: workspace.services[0]?.url };
  }

  /** Replaces the overlay with one of several repositories, each given as its name and its keys. */
  async function useRepos(keysByName, more) {
    const repos = [];
    for (const [name, keys] of Object.entries(keysByName))
      repos.push({ ...(name === "app" ? world.repo : await world.addRepo(name, serverProject)).config, ...keys });
    await world.useOverlay({ name: "shop", repos, ...more });
  }

  const branches = (path = world.repo.path) => world.git(path, "branch", "--format=%(refname:short)").split("\n");
  const problem = async (line, code, options) => (await world.json(line, code, options)).problems[0];

  return { ...world, t3Home, rowsOf, ticket, open, useRepos, branches, problem };
}
