import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { registry } from "../../src/commands/registry.js";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

test("--version, and help and capabilities for every command", async () => {
  const world = await createWorld({ overlay: false });
  const { version } = JSON.parse(readFileSync(join(projectRoot, "package.json"), "utf8"));
  expect((await world.run("--version")).stdout).toBe(`${version}\n`);
  const { commands, exit_codes } = await world.json("capabilities");
  expect(commands.map(({ name }) => name)).toEqual([...registry.keys()]);
  expect(Object.keys(exit_codes)).toEqual(expect.arrayContaining(["0", "1", "2", "3", "4"]));

  const overview = (await world.run("--help")).stdout;
  const everything = (await world.run("help --all")).stdout;
  const tooWide = (text) => text.split("\n").filter((line) => line.length > 80);
  expect(overview.split("\n").length).toBeLessThanOrEqual(24);
  expect(tooWide(overview + everything)).toEqual([]);
  expect((await world.run("teatree --help")).stdout).toBe(overview);
  for (const { name } of commands) {
    expect(overview).toContain(name.split(" ")[0]);
    expect(everything).toContain(`\n  ${name}  `);
    const { code, stdout } = await world.run(`${name} --help`);
    expect([code, stdout, tooWide(stdout)]).toEqual([0, expect.stringContaining(`t3 ${name}`), []]);
  }
  expect((await world.run("agent --help")).stdout).toMatch(/^See also:\n {2}agent run /m);
});

test("bad usage exits 2 with a next step", async () => {
  const world = await createWorld();
  expect(
    await world.transcript(
      "delivr T1",
      "ticket lst",
      "deliver",
      "deliver T1 T2",
      "deliver T1 --untill pr",
      "run ls -la",
      "deliver T1 --until merged",
      "deliver T1 --check --detach",
      "deliver T1 --wait -1",
      "deliver T1 --detach=no",
      "deliver T1 --agent cluade",
      "deliver T9",
      "approvals approve one",
      "approvals approve 9",
      "shpo status",
      "ticket --json",
    ),
  ).toMatchInlineSnapshot(`
    "$ t3 delivr T1
    ! error: There is no command delivr.
    ! next: Did you mean deliver? t3 --help
    [exit 2]
    $ t3 ticket lst
    ! error: There is no command ticket lst.
    ! next: Did you mean ticket list? t3 ticket --help
    [exit 2]
    $ t3 deliver
    ! error: TICKET is missing.
    ! next: t3 deliver --help
    [exit 2]
    $ t3 deliver T1 T2
    ! error: t3 deliver does not expect "T2".
    ! next: Put text with spaces in quotes, or see t3 deliver --help
    [exit 2]
    $ t3 deliver T1 --untill pr
    ! error: t3 deliver has no flag --untill.
    ! next: Did you mean --until? t3 deliver --help
    [exit 2]
    $ t3 run ls -la
    ! error: t3 run has no flag -la.
    ! next: If it is for another program, put -- before it. t3 run --help
    [exit 2]
    $ t3 deliver T1 --until merged
    ! error: --until: use one of plan, pr.
    ! next: t3 deliver --help
    [exit 2]
    $ t3 deliver T1 --check --detach
    ! error: --check needs a value.
    ! next: t3 deliver --help
    [exit 2]
    $ t3 deliver T1 --wait -1
    ! error: --wait: use at least 0.
    ! next: t3 deliver --help
    [exit 2]
    $ t3 deliver T1 --detach=no
    ! error: --detach takes no value.
    ! next: t3 deliver --help
    [exit 2]
    $ t3 deliver T1 --agent cluade
    ! error: cluade does not name an agent.
    ! next: Did you mean claude? Use claude[:MODEL], codex[:MODEL], builtin:PROVIDER[/MODEL] or command:CMD.
    [exit 2]
    $ t3 deliver T9
    ! error: There is no ticket T9.
    ! next: t3 ticket list
    [exit 2]
    $ t3 approvals approve one
    ! error: ID: use a number.
    ! next: t3 approvals approve --help
    [exit 2]
    $ t3 approvals approve 9
    ! error: There is no approval 9.
    ! next: t3 approvals list
    [exit 2]
    $ t3 shpo status
    ! error: There is no overlay shpo.
    ! next: Did you mean shop? t3 overlay list shows them.
    [exit 2]
    $ t3 ticket --json
    {"problems":[{"code":"unknown_command","message":"t3 ticket needs a command.","next":"t3 ticket --help"}]}
    [exit 2]"
  `);
});

test("an issue's number where there are no issues says so", async () => {
  const world = await createWorld({ overlay: false });
  expect((await world.run("deliver 42")).stderr).toContain(
    "no issue 42 here, because this repository has no remote on",
  );
  expect((await world.run("deliver 42", { cwd: world.dir })).stderr).toContain("because this is not a repository");
});

test("an empty store says how to begin, and lists are arrays", async () => {
  const world = await createWorld({ overlay: false });
  expect(await world.transcript("status", "ticket list", "approvals list", "questions list")).toMatchInlineSnapshot(`
    "$ t3 status
    No tickets yet. Start one with t3 deliver TICKET, or watch one with t3 demo.
    $ t3 ticket list
    No tickets.
    $ t3 approvals list
    Nothing waits for your approval.
    $ t3 questions list
    No question waits for you."
  `);
  for (const noun of ["ticket", "approvals", "questions"]) expect(await world.json(`${noun} list`)).toEqual([]);
});

test("doctor reports every fault, not only the first", async () => {
  const world = await createWorld({ remote: "github", files: { "README.md": "No checks\n" } });
  const env = { GH_TOKEN: "dummy-expired", T3_AGENT: undefined, PATH: world.bin };
  const { problems, checks } = await world.json("doctor", 1, { env });
  expect(problems.map(({ code }) => code)).toEqual(["forge_token_rejected", "agent_missing"]);
  expect(checks).toContainEqual(expect.objectContaining({ name: "app checks", ok: true, warning: true }));
  await world.useOverlay({ name: "shop", repos: [{ ...world.repo.config, checks: ["true"] }] });
  expect((await world.json("doctor")).checks.filter(({ ok }) => !ok)).toEqual([]);
});

test("init writes what it detects outside the repository, and the ticket comes along", async () => {
  const world = await createWorld({ overlay: false, files: { "go.mod": "module app\n" } });
  await world.json("ticket add ../ticket.md");
  expect((await world.json("init")).text).toContain('"checks": [ "go test ./..." ]');
  expect(world.git(world.repo.path, "status", "--porcelain")).toBe("");
  expect(await world.json("app ticket list", 0, { cwd: world.home })).toMatchObject([{ ticket: "T1" }]);
  expect(await world.codes("init", 2)).toEqual(["overlay_exists"]);
});

test("init's flags change only this repository's entry in an overlay that is there", async () => {
  const world = await createWorld({ overlay: false });
  const api = world.createRepo("api");
  const app = `{ "name": "app", "path": "${world.repo.path}", "after": ["api"], "checks": ["old"] }`;
  writeFiles(world.dir, {
    "shop.jsonc": `// Ours\n{ "name": "shop", "repos": [\n${app},\n{ "name": "api", "path": "${api}" },\n] }`,
  });
  await world.json("overlay add ../shop.jsonc");
  const { file } = await world.json("init --no-ci --check new");
  const text = readFileSync(file, "utf8");
  expect(text).toContain("// Ours");
  expect(parse(text).repos).toEqual([
    { name: "app", path: world.repo.path, after: ["api"], checks: ["new"], ci: false },
    { name: "api", path: api },
  ]);
  expect(await world.codes("shop init --no-ci", 2, { cwd: world.home })).toEqual(["ambiguous_repo"]);
});

test("a store that cannot be opened is one clear error", async () => {
  const world = await createWorld({ overlay: false });
  const env = { T3_HOME: join(world.dir, "ticket.md") };
  expect(await world.codes("status", 1, { env })).toEqual(["store_unavailable"]);
});
