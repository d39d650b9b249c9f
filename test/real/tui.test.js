// The terminal session and the command browser, typed into a real shell in tmux. Only the model is scripted.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createUser, read, shell, write } from "../agent/user.js";
import { cut, say, startProvider, together } from "../support/providers/server.js";
import { openTerminal } from "../support/tmux.js";

const PROMPT = /t3 [\w-]+ ›$/;
const literally = (text) => text.replace(/[^\w ]/g, "\\$&");

async function openSession(user, flags = "") {
  const terminal = await openTerminal(user);
  await terminal.enter(`teaagent tui ${flags}`);
  await terminal.sees(PROMPT);
  /** Types a line at the prompt, and waits for the next prompt. */
  async function send(line) {
    const before = await terminal.screen();
    await terminal.enter(line);
    return terminal.sees(new RegExp(`^${literally(before)} ${literally(line)}\n[^]*${PROMPT.source}`));
  }
  return { ...terminal, send };
}

test("every command of a whole session", async () => {
  const gpt = await startProvider("gpt", [
    together(say("I will read the check."), read("check.sh")),
    say("One shell script checks the text files."),
    write("docs/cli.md", "clarify scores a task.\n", "write-file-1"),
    say("It is documented."),
  ]);
  const user = await createUser([], { env: gpt.env });
  const other = user.createRepo("other", { "check.sh": "true\n" });
  const { send, enter, sees } = await openSession(user, "--provider gpt --model gpt-4o");
  expect(await send("help")).toMatch(/ask \[--clarify\] TASK[^]*use FILE/);
  for (const line of [
    "doctor",
    "clarify Improve the CLI",
    "provider gpt",
    "model gpt-4o-mini",
    "route-model on",
    "route review this patch",
    `root ${other}`,
    "destructive off",
    "progress on",
    "permission prompt",
    "approve write-file-1",
    "approvals",
    "ask Inspect this repo and summarize the test suite",
    "ask --clarify Update docs/cli.md to document clarify and verify tests pass",
    "approvals",
    "memory add Prefer read-only mode for audit tasks",
    "memory search audit tasks",
    "smoke",
    "query MATCH (n:SmokeTest) RETURN n.name",
    "use ./graph.db",
    "smoke",
    "query MATCH (n:SmokeTest) RETURN n.name",
  ])
    await send(line);
  await enter("exit");
  await sees(/\$$/);
  await enter("echo left with $?");
  const screen = user.normalise(await sees(/left with 0/)).replaceAll(/Grafeo [\d.]+/g, "Grafeo");
  expect(screen.slice(screen.indexOf("t3 prompt › doctor"))).toMatchInlineSnapshot(`
    "t3 prompt › doctor
    ok  model  gpt/gpt-4o, paid by your OPENAI_API_KEY key; its price is unknown, and counts as $10 in and $50 out
    ok  graph  Grafeo

    t3 prompt › clarify Improve the CLI
    Needs clarification: ambiguity 0.5, with no outcome or verification stated
    What should be different when it is done?

    t3 prompt › provider gpt
    gpt/gpt-4o · mode prompt · /app

    t3 prompt › model gpt-4o-mini
    gpt/gpt-4o-mini · mode prompt · /app

    t3 prompt › route-model on
    gpt/gpt-4o-mini · routing, but this model wins · mode prompt · /app

    t3 prompt › route review this patch
    review: gpt/gpt-4o-mini

    t3 prompt › root /other
    gpt/gpt-4o-mini · routing, but this model wins · mode prompt · /other

    t3 prompt › destructive off
    gpt/gpt-4o-mini · routing, but this model wins · mode prompt · /other

    t3 prompt › progress on
    Progress is on.

    t3 prompt › permission prompt
    gpt/gpt-4o-mini · routing, but this model wins · mode prompt · /other

    t3 prompt › approve write-file-1
    The next call with the id write-file-1 is approved.

    t3 prompt › approvals
    write-file-1

    t3 prompt › ask Inspect this repo and summarize the test suite
    I will read the check.
    · read_file check.sh
    One shell script checks the text files.
    Run 1 is completed, and cost $0.00.

    t3 prompt › ask --clarify Update docs/cli.md to document clarify and verify tests pass
    · write_file docs/cli.md
    It is documented.
    Run 2 is completed, and cost $0.00.

    t3 prompt › approvals
    No call is approved.

    t3 prompt › memory add Prefer read-only mode for audit tasks
    Saved as memory 1.

    t3 prompt › memory search audit tasks
    ID  TAGS  MEMORY
    1         Prefer read-only mode for audit tasks

    t3 prompt › smoke
    Grafeo wrote a node and read it back.
    N.NAME
    teatree

    t3 prompt › query MATCH (n:SmokeTest) RETURN n.name
    N.NAME
    teatree

    t3 prompt › use ./graph.db
    gpt/gpt-4o-mini · routing, but this model wins · mode prompt · /other · graph ./graph.db

    t3 prompt › smoke
    · Created an empty graph in /app/graph.db
    Grafeo wrote a node and read it back.
    N.NAME
    teatree

    t3 prompt › query MATCH (n:SmokeTest) RETURN n.name
    N.NAME
    teatree

    t3 prompt › exit
    $ echo left with $?
    left with 0
    $"
  `);
  expect(readFileSync(join(other, "docs/cli.md"), "utf8")).toBe("clarify scores a task.\n");
  expect(gpt.requests.map(({ body }) => body.model)).toEqual(Array(4).fill("gpt-4o-mini"));
});

test("a reply streams as text, Ctrl-C stops the run alone, and resume finishes it", async () => {
  const hostile = "Half \u001b]0;retitled\u0007\u001b[2Jof a reply";
  const user = await createUser([cut(say(hostile), "stalled"), say("The whole reply.")]);
  const { send, enter, sees, press, title } = await openSession(user);
  await enter("ask Take your time");
  expect(await sees(/of a reply$/)).toContain("teatree openrouter/");
  expect(await title()).not.toContain("retitled");

  await press("C-c");
  expect(await sees(PROMPT)).toMatch(/of a reply\n[^]*Run 1 is failed:interrupted[^]*next: resume 1 goes on/);
  expect((await send("resume 1")).match(/The whole reply/g)).toHaveLength(1);
  await press("C-d");
  await sees(/\$$/);
  await enter("stty -a | grep -o -- '-\\?icanon'");
  await sees(/^icanon$/m);
});

test("an edit shows its diff, and only what is typed after that can approve it", async () => {
  const user = await createUser([
    write("sum.txt", "right\n"),
    say("Left as it was."),
    write("sum.txt", "better\n"),
    say("Corrected."),
  ]);
  const { enter, sees, press } = await openSession(user);
  await enter("ask Correct the sum\ry");
  expect(await sees(/\[y\/N\]$/)).toMatch(/-wrong\n\+right\n\nLet the agent write_file sum.txt\? \[y\/N\]$/);
  await enter("n");
  await sees(/Left as it was[^]*There is no command y[^]*›$/);
  expect(user.read("sum.txt")).toBe("wrong\n");

  await enter("ask Correct it better");
  await sees(/\+better[^]*\[y\/N\]$/);
  await press("C-c");
  await sees(/Run 2 is pending_approval[^]*›$/);
  await enter("resume 2");
  await sees(/resume 2[^]*\+better[^]*\[y\/N\]$/);
  expect(user.read("sum.txt")).toBe("wrong\n");
  await enter("y");
  await sees(/Corrected\.[^]*›$/);
  expect(user.read("sum.txt")).toBe("better\n");
});

test("Ctrl-C ends a command that the agent is running, and drops what was typed ahead", async () => {
  const user = await createUser([shell("echo $$ > pid; exec sleep 600")]);
  const { send, enter, sees, press } = await openSession(user, "--allow-destructive");
  await enter("ask Sleep\rask Carry on");
  await expect.poll(() => user.read("pid"), { timeout: 120_000 }).toMatch(/\d\n/);
  await press("C-c");
  await sees(/failed:interrupted[^]*›$/);
  expect(await send("runs")).not.toContain("Carry on");
  await expect.poll(() => existsSync(`/proc/${user.read("pid").trim()}/cwd`), { timeout: 120_000 }).toBe(false);
});

test("Ctrl-C ends a long graph query, and not the session", async () => {
  const { send, enter, sees, press } = await openSession(await createUser(), "--database ../graph.db");
  await send("query UNWIND range(1, 999) AS i CREATE (:N {i: i})");
  await enter("query MATCH (a:N), (b:N), (c:N), (d:N) WHERE a.i + b.i + c.i + d.i < 0 RETURN count(*)");
  await sees(/RETURN count\(\*\)$/);
  await press("C-c");
  await sees(/Interrupted[^]*›$/);
  expect(await send("query MATCH (n:N) RETURN count(n)")).toMatch(/^999$/m);
});

test("closing the terminal ends the session and its run", async () => {
  const user = await createUser([cut(say("Half a reply"), "stalled")]);
  const { enter, sees, hangUp } = await openSession(user);
  await enter("ask Take your time");
  await sees(/Half a reply$/);
  await hangUp();
  await expect
    .poll(() => user.json("agent status 1"), { timeout: 120_000 })
    .toMatchObject({ status: "failed:interrupted" });
});

test("Tab completes, Ctrl-C clears the line, Ctrl-Z suspends, and history outlives the session", async () => {
  const user = await createUser([], { files: { "docs/a.md": "A\n" } });
  await user.json("ticket add ../ticket.md");
  const { send, enter, type, sees, press } = await openSession(user, "--permission-mode read-only");
  for (const [start, whole] of [
    ["perm", "permission"],
    ["permission wo", "permission workspace-write"],
    ["memory se", "memory search"],
    ["provider openr", "provider openrouter"],
    ["root do", "root docs/"],
    ["t3 ticket show T", "t3 ticket show T1"],
  ]) {
    await type(start);
    await sees(new RegExp(`› ${start}$`));
    await press("Tab");
    await sees(new RegExp(`› ${whole}$`));
    await press("C-c");
    await sees(PROMPT);
  }
  await send("memory add Kept for later");

  await press("C-z");
  await sees(/Stopped[^]*\$$/);
  await enter("fg");
  await sees(/t3 read-only ›$/);
  await enter("exit");
  await sees(/\$$/);
  await enter("t3 tui");
  await sees(/t3 prompt ›$/);
  await press("Up", "Up");
  expect(await sees(/Kept for later$/)).toMatch(/t3 prompt › memory add Kept for later$/);
});

test("t3 ui finds a command, fills it in, runs it and exits as it does", async () => {
  const user = await createUser();
  user.write({ "odd.md": "# Odd \u001b]0;retitled\u0007$(touch ran) title\n\nText.\n" });
  await user.json("ticket add odd.md");
  await user.useOverlay({
    name: "shop",
    repos: [user.repo.config],
    commands: { seed: { summary: "Fill the shop", run: "echo seeded" } },
  });
  const { enter, type, sees, press, title } = await openTerminal(user, { columns: 100, rows: 30 });
  async function choose(search, found) {
    await sees(/to search\n└$/);
    await type(search);
    await sees(new RegExp(`Search: ${search}.*\n│  ● ${found}`));
    await press("Enter");
  }

  await enter("t3 ui; echo left with $?");
  await sees(/to search\n└$/);
  await choose("status", "Tickets +status ");
  await sees(/Run it/);
  await press("Escape");
  await choose("ticket show", "Tickets +ticket show ");
  await sees(/● Run it/);
  await press("Down", "Enter");
  await sees(/● T1 .*\$\(touch ran\) title/);
  await press("Enter");
  await sees(/t3 ticket show T1 .*\n│  ● Run it/);
  await press("Up", "Enter");
  await sees(/t3 ticket show T1 --json .*\n│  ● Run it/);
  await press("Enter");
  await sees(/\{"ticket":"T1"[^]*left with 0/);
  expect(await title()).not.toContain("retitled");

  await enter("clear; t3 ui; echo left with $?");
  await choose("config get", "Setup +config get ");
  await sees(/KEY: /);
  await press("Up", "Enter");
  await sees(/◆  KEY: .*\n│  _?\n/);
  await enter("--no such key");
  await sees(/t3 config get -- '--no such key'/);
  await press("Enter");
  await sees(/error: .*--no such key[^]*left with 2/);

  await enter("clear; t3 ui; echo left with $?");
  await choose("deliver", "Tickets +deliver ");
  await sees(/TICKET: /);
  await press("C-c");
  expect(await sees(/left with 0/)).not.toContain("TICKET: ");

  await enter("clear; t3 ui");
  await choose("fill the shop", "Overlays +shop seed ");
  await sees(/● Run it/);
  await press("Enter");
  await sees(/^seeded\n\$$/m);

  await enter("clear; t3 ui");
  await choose("tui", "Terminal +tui ");
  await sees(/● Run it/);
  await press("Enter");
  await sees(PROMPT);
  await enter("approvals");
  await sees(/› approvals\nNo call is approved/);
});
