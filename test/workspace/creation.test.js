import { existsSync, lstatSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { fix, wholeDelivery } from "../support/world.js";
import { ask, createStackWorld, read, server, serverProject } from "./stack.js";

const reposOf = ({ worktrees }) => worktrees.map(({ repo }) => repo);

test("one command makes the whole workspace, and a second run changes nothing", async () => {
  const setup = ['echo ran >>"$HOME/setups"'];
  const world = await createStackWorld({ overlay: { setup, services: { web: server } } });
  const first = await world.open();
  const { pid } = await ask(first.url);

  expect((await world.transcript("workspace ticket T1")).replace(first.url, "<url>")).toMatchInlineSnapshot(`
    "$ t3 workspace ticket T1
    T1  Fix the sum
    worktree  app  ready    /home/workspace/shop/T1-fix-the-sum/app
    service   web  running  <url>"
  `);
  expect(await ask(first.url)).toMatchObject({ pid, T3_TICKET: "T1", T3_URL_WEB: first.url });
  expect(read(world.home, "setups")).toBe("ran\n");
  expect(await world.json("workspace list")).toMatchObject([{ ticket: "T1", dir: first.dir }]);
});

test("eight workspaces made at once on one repository leave no stray branch", async () => {
  const world = await createStackWorld({ remote: "path" });
  await world.repo.push("main", { "new.txt": "The fetches race for this.\n" });
  const tasks = [1, 2, 3, 4, 5, 6, 7, 8].map((number) => `Task ${number}`);
  const runs = await Promise.all(tasks.map((task) => world.spawn(["workspace", "ticket", world.ticket(task)]).done));

  expect(runs.filter(({ code }) => code !== 0)).toEqual([]);
  expect(world.branches()).toEqual(["main", ...tasks.map((_, index) => `t3/task-${index + 1}`)]);
  const paths = (await world.json("workspace list")).map(({ worktrees }) => worktrees[0].path);
  expect(new Set(paths.filter((path) => existsSync(join(path, "new.txt")))).size).toBe(8);
});

test("the worktree is cut from the configured base as the remote has it now, and a missing base is an error", async () => {
  const world = await createStackWorld({ remote: "path", overlay: { base: "develop" } });
  world.git(world.repo.bare, "branch", "--move", "main", "master");
  expect(await world.codes("workspace ticket ../ticket.md", 1)).toEqual(["no_base_branch"]);
  expect(await world.json("ticket list")).toEqual([]);

  world.git(world.repo.bare, "branch", "develop");
  world.git(world.repo.path, "fetch", "--quiet");
  const tip = await world.repo.push("develop", { "new.txt": "new\n" });
  expect(world.git((await world.open()).path, "rev-parse", "HEAD")).toBe(tip);
});

test("issue 1 of two repositories is two tickets in two directories", async () => {
  const world = await createStackWorld({ remote: "github" });
  const web = await world.addRepo("web");
  await world.useOverlay({ name: "shop", repos: [world.repo.config, web.config] });
  const made = [];
  for (const repo of [world.repo, web]) {
    await repo.hosted.createIssue({ title: "Fix it", body: "It is wrong." });
    made.push(await world.json("workspace ticket 1", 0, { cwd: repo.path }));
  }
  expect(made.map(({ dir, worktrees }) => [world.normalise(dir), worktrees[0].branch])).toEqual([
    ["/home/workspace/shop/T1-fix-it", "t3/1-fix-it"],
    ["/home/workspace/shop/T2-fix-it", "t3/1-fix-it-2"],
  ]);
});

test("when one repository of three fails to set up, it is named, and a rerun does only what is left", async () => {
  const world = await createStackWorld();
  const setup = (name) => [`echo ${name} >>"$HOME/setups"`];
  await world.useRepos({
    app: { setup: setup("app") },
    api: { setup: ['cat "$HOME/needed"', ...setup("api")] },
    web: { setup: setup("web") },
  });
  expect((await world.problem("workspace ticket ../ticket.md", 1)).message).toMatch(/^Setting up api failed at cat/);
  const states = async () => (await world.json("worktree status T1")).worktrees.map(({ state }) => state);
  expect(await states()).toEqual(["provisioned", "created", "provisioned"]);

  writeFiles(world.home, { needed: "" });
  await world.json("workspace ticket ../ticket.md");
  expect(await states()).toEqual(["provisioned", "provisioned", "provisioned"]);
  expect(read(world.home, "setups").trim().split("\n").sort()).toEqual(["api", "app", "web"]);
});

describe("which repositories a ticket gets", () => {
  async function threeRepos() {
    const world = await createStackWorld();
    await world.useRepos({
      app: { when: ["backend"] },
      web: { when: ["café page"], env: { APP: "${repos.app.path}" } },
      docs: { when: ["manual", "c++"] },
    });
    return world;
  }

  test("the overlay's rules match whole words, and bring what those repositories refer to", async () => {
    const world = await threeRepos();
    expect(reposOf(await world.open("Reword the C++ part"))).toEqual(["docs"]);
    expect(reposOf(await world.open("The CAFÉ page is slow"))).toEqual(["app", "web"]);
    expect(reposOf(await world.open("Stop doing it manually"))).toEqual(["app", "web", "docs"]);
  });

  test("--repo wins over the rules, and adds to a workspace later", async () => {
    const world = await threeRepos();
    expect(await world.codes("workspace ticket ../ticket.md --repo ap", 2)).toEqual(["unknown_repo"]);
    expect(reposOf(await world.open("Update the manual", "--repo", "app"))).toEqual(["app"]);
    expect(reposOf(await world.json("workspace ticket T1 --repo docs"))).toEqual(["app", "docs"]);
  });

  test("a plan drops those that it does not need, and adds those that it does", async () => {
    const world = await threeRepos();
    world.agent.reply({ plan: [["docs"], ["app"]].map((repos) => ({ result: { plan: "Do it.", repos } })) });
    await world.json("deliver ../ticket.md --until plan");
    expect(reposOf(await world.json("worktree status T1"))).toEqual(["docs"]);
    expect(world.branches()).toEqual(["main"]);

    await world.json(["deliver", world.ticket("Update the manual"), "--until", "plan"]);
    expect(reposOf(await world.json("workspace ticket T2"))).toEqual(["docs", "app"]);
  });
});

describe("files that git leaves out", () => {
  test("those under copy and in .worktreeinclude come along, as files of the ticket's own", async () => {
    const files = { ...serverProject, ".worktreeinclude": "# Keys\n*.local\n" };
    const world = await createStackWorld({ files, overlay: { copy: [".env", "certs"] } });
    const wanted = { "certs/dev é.pem": "key", "deep/down/a.local": "a", "run.local": "#!/bin/sh\n" };
    writeFiles(world.repo.path, { ...wanted, "debug.log": "", "node_modules/x/b.local": "", "../secrets": "A=1\n" });
    symlinkSync("../secrets", join(world.repo.path, ".env"));
    const { path } = await world.open();

    const outside = world.git(path, "ls-files", "--others", "-z").split("\0").filter(Boolean);
    expect(outside).toEqual([".env", ...Object.keys(wanted)]);
    expect(lstatSync(join(path, ".env")).isFile()).toBe(true);
    expect(statSync(join(path, "run.local")).mode & 0o100).toBeTruthy();

    writeFiles(path, { ".env": "A=mine\n" });
    await world.json("worktree provision T1");
    expect([read(path, ".env"), read(world.dir, "secrets")]).toEqual(["A=mine\n", "A=1\n"]);
  });

  test("a copied .env names the ticket's own database, and is never committed even if git does not ignore it", async () => {
    const world = await createStackWorld({
      files: { ...serverProject, ".gitignore": "" },
      overlay: { copy: [".env"], database: { kind: "sqlite" } },
      env: { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false" },
    });
    const shared = "# Mine\nDATABASE_URL=/srv/shared.sqlite\nKEY=secret\n";
    writeFiles(world.repo.path, { ".env": shared });
    for (const { path, databases } of [await world.open("One"), await world.open("Two")]) {
      expect(read(path, ".env")).toBe(shared.replace("/srv/shared.sqlite", databases[0].name));
      expect(databases[0].name.startsWith(join(path, ".."))).toBe(true);
    }

    world.agent.reply(wholeDelivery);
    await world.json("deliver T1");
    expect(world.git(world.repo.path, "show", "--format=", "--name-only", "main")).toBe(Object.keys(fix.files)[0]);
    expect(read(world.repo.path, ".env")).toBe(shared);
  });

  test.each(["latin1", "utf16le"])("an env file in %s is refused, and not garbled", async (encoding) => {
    const world = await createStackWorld({ overlay: { copy: [".env"], database: { kind: "sqlite" } } });
    writeFiles(world.repo.path, { ".env": Buffer.from("PASSWORD=café\n", encoding) });
    expect(await world.codes("workspace ticket ../ticket.md", 2)).toEqual(["not_utf8"]);
    writeFiles(world.repo.path, { ".env": "PASSWORD=café\n" });
    expect(read((await world.json("workspace ticket T1")).worktrees[0].path, ".env")).toContain("PASSWORD=café\n");
  });

  test("a tracked file cannot be the env file", async () => {
    const world = await createStackWorld({ overlay: { env_file: "sum.txt", env: { A: 1 } } });
    expect((await world.problem("workspace ticket ../ticket.md", 2)).message).toContain("sum.txt is tracked by git");
  });
});

describe("dependencies", () => {
  const install = 'echo installed >>"$HOME/installs"; mkdir build; cp deps.lock build/dep';
  const seeded = {
    files: { ...serverProject, "deps.lock": "one" },
    overlay: { setup: [install], seed: { install, lockfiles: ["deps.lock"], folders: ["build"] } },
  };

  test("are installed once for each lockfile, and no ticket's edit reaches another", async () => {
    const world = await createStackWorld(seeded);
    const [first, second] = await Promise.all([world.open("One"), world.open("Two")]);
    for (const { path } of [first, second]) writeFiles(path, { "build/dep": "edited" });
    expect(read((await world.open("Three")).path, "build/dep")).toBe("one");
    expect(read(world.home, "installs")).toBe("installed\n");

    world.commit(world.repo.path, { "deps.lock": "two" });
    expect(read((await world.open("Four")).path, "build/dep")).toBe("two");
  });

  test("of a Node project are seeded unasked, and its own install script still runs", async () => {
    const manifest = { scripts: { postinstall: "pwd >node_modules/where" } };
    const files = { ...serverProject, "package.json": JSON.stringify(manifest), "package-lock.json": "{}" };
    const world = await createStackWorld({ files, overlay: { setup: ["npm ci"] } });
    rmSync(join(world.bin, "npm"));
    const npm = '#!/bin/sh\necho "$*" >>"$HOME/npm"; mkdir -p node_modules; pwd >node_modules/where\n';
    writeFiles(world.bin, { npm });
    await world.open("One");
    const { path } = await world.open("Two");
    expect([read(world.home, "npm"), read(path, "node_modules/where")]).toEqual(["ci\nrun postinstall\n", `${path}\n`]);
  });
});

describe("unusual repositories", () => {
  test("a shallow clone, with spaces and accents in every path, goes from ticket to merged", async () => {
    const world = await createStackWorld({ remote: "path", env: { T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false" } });
    await world.repo.push("main", { "second.txt": "" });
    const path = join(world.dir, "mes dépôts/l'appli");
    world.git(world.dir, "clone", "--quiet", "--depth=1", `file://${world.repo.bare}`, path);
    const repo = { ...world.repo.config, path, database: { kind: "sqlite" }, services: { web: server } };
    await world.useOverlay({ name: "shop", repos: [repo] });
    await world.json(["config", "set", "workspace_dir", "~/mes tâches"]);

    const { dir, url, databases } = await world.open("Fix the sum", "--overlay", "shop");
    expect(dir).toBe(join(world.home, "mes tâches/shop/T1-fix-the-sum"));
    expect((await ask(url)).DATABASE_URL).toBe(databases[0].name);
    world.agent.reply(wholeDelivery);
    expect(await world.json("deliver T1")).toMatchObject({ state: "delivered" });
    expect([await world.repo.onBase("sum.txt"), existsSync(dir)]).toEqual(["right\n", false]);
  });

  test("a submodule that cannot be fetched leaves no worktree or branch, and a rerun fills it in", async () => {
    const world = await createStackWorld();
    const library = world.createRepo("library");
    world.git(world.repo.path, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library, "lib");
    world.commit(world.repo.path, {});
    world.git(world.dir, "clone", "--quiet", library, "spare");
    rmSync(library, { recursive: true });

    expect(await world.codes("workspace ticket ../ticket.md", 1)).toEqual(["git_failed"]);
    expect(world.branches()).toEqual(["main"]);
    expect(existsSync(join(world.home, "workspace/shop/T1-fix-the-sum/app"))).toBe(false);

    world.git(world.dir, "clone", "--quiet", "spare", library);
    expect(read((await world.json("workspace ticket T1")).worktrees[0].path, "lib/README.md")).toBe("# Project\n");
    await world.json("workspace clean T1");
  });
});
