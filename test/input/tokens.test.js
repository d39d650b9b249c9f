import { readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { homeOf } from "../../src/core/environment.js";
import { createUser, delivery, finish, shell, write } from "../agent/user.js";
import { readTable } from "../support/database.js";
import { httpError, KEY } from "../support/providers/server.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

/** Keeps all that t3 shows and every argument that git gets, and finds a secret there, in the store or in any file. */
function watch(world) {
  const git = realpathSync(join(world.bin, "git"));
  rmSync(join(world.bin, "git"));
  writeFiles(world.bin, { git: `#!/bin/sh\necho "$@" >>${world.dir}/arguments\nexec ${git} "$@"\n` });
  const screens = [];
  return {
    async run(line, options) {
      const { code, screen } = await world.run(line, { ...options, env: { T3_DEBUG: "1", ...options?.env } });
      screens.push([`t3 ${String(line)}`, screen]);
      return { code, screen };
    },
    placesWith(secret) {
      const files = readdirSync(world.dir, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => join(entry.parentPath, entry.name));
      const rowsOf = (table) => JSON.stringify(readTable(homeOf(world.env, "/"), world.env, table));
      return [
        ...screens,
        ...files.map((file) => [file.slice(world.dir.length), readFileSync(file, "latin1")]),
        ...["events", "tasks", "evidence", "runs"].map((table) => [table, rowsOf(table)]),
      ].flatMap(([place, text]) => (text.includes(secret) ? place : []));
    },
  };
}

test("no token is kept or shown by a delivery, though every service repeats it as it fails", async () => {
  const [plan, ...rest] = delivery(shell("env"), write("sum.txt", "right\n"));
  const again = [write("sum.txt", "right again\n"), finish({ summary: "Again." }), rest.at(-2)];
  const world = await createUser([httpError(401, `Bad key ${KEY}`), plan, ...rest.toSpliced(-1, 0, ...again)], {
    remote: "github",
    env: { T3_AGENT: "builtin:openrouter", T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false" },
  });
  const { server, hosted } = world;
  const { token } = server;
  const { run, placesWith } = watch(world);
  await hosted.createIssue({ title: "Fix the sum", body: "It is wrong." });
  const red = { state: "failed", log: `+ curl -H 'Authorization: ${token}'` };
  hosted.autoCheck(async (sha) => ((await hosted.readFile(sha, "sum.txt")) === "right\n" ? red : "passed"));
  server.fail(/GET .*issues\/1$/, { status: 401, message: `Bad token ${token}` });
  server.fail(({ query, account }) => account && query.service === "git-receive-pack", {
    status: 403,
    body: `Bad token ${token}`,
  });
  server.fail(/POST .*pulls$/, { status: 422, message: `Not with ${token}` });

  const failures = [];
  for (let turn = 0; turn < 8; turn++) {
    const { code, screen } = await run("deliver 1");
    if (code === 0) break;
    if (code === 4) await run("approvals approve 1");
    else failures.push(/(?:Bad|Not with).*?\[\w+\]/.exec(screen)?.[0] ?? screen);
  }
  expect(failures).toEqual(["Bad token [token]", "Bad key [key]", "Bad token [T3_GIT_TOKEN]", "Not with [token]"]);
  expect(await world.repo.onBase("sum.txt")).toBe("right again\n");
  for (const line of ["ticket show 1", "ticket output 1", "activity", "config list", "overlay list"]) await run(line);

  for (const secret of [token, KEY, btoa(`x-access-token:${token}`)]) expect(placesWith(secret)).toEqual([]);
  expect(placesWith("$T3_GIT_TOKEN")).toEqual(["/arguments"]);
}, 240_000);

test("nor by an overlay's command that traces itself, or by an error about a link that holds one", async () => {
  const create = 'set -x; false "$GH_TOKEN"';
  const database = { kind: "command", create, drop: "true", url: "db://${database.name}" };
  const world = await createWorld({ remote: "github", overlay: { database } });
  const { token } = world.server;
  const { run, placesWith } = watch(world);
  expect((await run("workspace ticket ../ticket.md")).screen).toContain("+ false [GH_TOKEN]");

  const site = world.server.url;
  const screens = [];
  for (const link of [site.replace("//", `//owner:${token}@`), `${site}/?private_token=${token}`])
    for (const line of ["deliver", "pr adopt", "post --body Seen", "update --dry-run --from"])
      screens.push((await world.run([...line.split(" "), link])).screen);
  expect(screens.filter((screen) => screen.includes(token) || !screen.includes(site))).toEqual([]);
  expect(placesWith(token)).toEqual([]);
});
