// The terminal session with piped input. test/real/tui.test.js has the keyboard.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { asAgent, createUser, read, write } from "../agent/user.js";
import { call, say, together } from "../support/providers/server.js";
import { projectRoot } from "../support/scratch.js";

function pipe(user, lines, flags = "", options = {}) {
  const session = user.start(`tui ${flags}`, options);
  session.type(`${[...lines, "exit"].join("\n")}\n`);
  return session.done;
}

const transcript = async (user, ...args) => {
  const { screen, code } = await pipe(user, ...args);
  return user.normalise(`${screen}[exit ${code}]`);
};

test("the next line answers a question, and any other line leaves the run waiting", async () => {
  const user = await createUser([write("sum.txt", "right\n"), say("Done."), write("new.txt", "new\n"), say("Added.")]);
  expect(await transcript(user, ["ask Correct it", "y", "ask Add a file", "runs"])).toMatchInlineSnapshot(`
    "! t3 prompt › ask Correct it

    ! This needs your approval because the permission mode is prompt.

    ! --- sum.txt
    ! +++ sum.txt
    ! @@ -1,1 +1,1 @@
    ! -wrong
    ! +right

    ! Let the agent write_file sum.txt? [y/N] ! y
    ! · write_file sum.txt
    Done.
    Run 1 is completed, and cost $0.00.
    ! t3 prompt › ask Add a file

    ! This needs your approval because the permission mode is prompt.

    ! --- /dev/null
    ! +++ new.txt
    ! @@ -0,0 +1,1 @@
    ! +new

    ! Let the agent write_file new.txt? [y/N] 
    call_id: c3_0
    waiting (approval): Let the agent write_file new.txt
    next: resume 2 asks again.

    Run 2 is pending_approval, and cost $0.00.
    ! t3 prompt › runs
    RUN  STATUS            STARTED           COST   TASK
    2    pending_approval  <time>  $0.00  Add a file
    1    completed         <time>  $0.00  Correct it
    ! t3 prompt › exit
    [exit 4]"
  `);
  expect([user.read("sum.txt"), user.has("new.txt")]).toEqual(["right\n", false]);
  expect((await pipe(user, ["resume 2", "yes", "undo 1"])).code).toBe(0);
  expect([user.read("sum.txt"), user.has("new.txt")]).toEqual(["wrong\n", true]);
});

test("a mistake is explained and changes nothing, the session goes on, and the script fails", async () => {
  const user = await createUser();
  const mistakes = ["aks why", "memory", "ask", "ask --clarify", "runs 3", "show one", "status 9", "subagent yes"];
  const more = ["heartbeat -1", "provider gtp", "unapprove a", "ask --clarify Improve it", "permission all"];
  expect(await transcript(user, [...mistakes, ...more, "# A comment", "", "model last"])).toMatchInlineSnapshot(`
    "! t3 prompt › aks why
    ! error: There is no command aks.
    ! next: Did you mean ask? help lists the commands. To give the agent a task, start with ask.
    ! t3 prompt › memory
    ! error: memory needs a command.
    ! next: memory add, or memory list, or memory search, or memory show
    ! t3 prompt › ask
    ! error: ask needs more.
    ! next: ask [--clarify] TASK
    ! t3 prompt › ask --clarify
    ! error: TASK: it cannot be empty.
    ! next: t3 agent run --help
    ! t3 prompt › runs 3
    ! error: runs takes nothing more.
    ! next: runs
    ! t3 prompt › show one
    ! error: RUN_ID: use a number.
    ! next: t3 agent show --help
    ! t3 prompt › status 9
    ! error: There is no run 9.
    ! next: t3 audit list
    ! t3 prompt › subagent yes
    ! error: yes is not a choice.
    ! next: Say on or off.
    ! t3 prompt › heartbeat -1
    ! error: That value will not do: use at least 0.
    ! next: help
    ! t3 prompt › provider gtp
    ! error: gtp is not a provider.
    ! next: Did you mean gpt? Use claude, gpt, gemini, openrouter, opencodezen-go, ollama, openai-compatible, replay.
    ! t3 prompt › unapprove a
    ! error: a is not approved.
    ! next: approvals
    ! t3 prompt › ask --clarify Improve it
    ! error: The task is too vague. Which file, function or behaviour is this about?
    ! next: Say so in the task, and run it again.
    ! t3 prompt › permission all
    ! error: That value will not do: use one of read-only, workspace-write, prompt, allow, danger-full-access.
    ! next: help
    ! t3 prompt › # A comment
    ! t3 prompt › model last
    openrouter/last · mode prompt · /app
    ! t3 prompt › exit
    ! error: 13 lines of 14 failed, starting with: aks why
    ! next: See each one's error above.
    [exit 1]"
  `);
});

test.each(["root ../missing", "root", "permission readonly", "destructive of"])(
  "after a script's %s, the agent does not start",
  async (line) => {
    const user = await createUser();
    const { code, stderr } = await pipe(user, [line, "ask Delete everything"], "--allow-destructive");
    expect([code, user.model.requests]).toEqual([1, []]);
    expect(stderr).toContain("refused: An earlier line failed");
  },
);

test("the flags and the settings reach each run", async () => {
  const user = await createUser([
    write("a.txt", "a\n"),
    say("One."),
    write("b.txt", "b\n"),
    say("Two."),
    call("subagent", { task: "Look" }),
    say("Looked."),
    say("Three."),
  ]);
  const other = user.createRepo("other");
  const lines = ["ask One", "permission read-only", "model second", "ask Two", "subagent on", "heartbeat 60"];
  const flags = `--provider openrouter --model first --root ${other} --allow-destructive`;
  const { stdout, code } = await pipe(user, [...lines, "ask Three", "status 3"], flags);
  expect([code, existsSync(join(other, "a.txt")), existsSync(join(other, "b.txt"))]).toEqual([0, true, false]);
  expect(user.model.requests.map(({ body }) => body.model)).toEqual(["first", "first", ...Array(5).fill("second")]);
  expect(stdout).toContain("Heartbeat 1 was at");
  expect(await user.json(`agent runs --root ${other}`)).toHaveLength(4);
});

test("the prompt shows the mode that a run would get", async () => {
  const user = await createUser([], { files: { ".teaagent/config.json": '{"permission_mode": "allow"}' } });
  const lines = ["destructive on", "permission prompt", "permission danger-full-access", "destructive off"];
  const { stderr } = await pipe(user, [...lines, "permission read-only", "destructive on"]);
  expect(stderr.match(/(?<=^t3 )\S+(?= ›)/gm).join()).toBe(
    "prompt,allow,prompt,danger-full-access,prompt,read-only,read-only",
  );
});

test("of the providers that have a key, the one of the file's model is chosen", async () => {
  const files = { ".teaagent/config.json": '{"model": "gpt-4o-mini"}' };
  const user = await createUser([], { files, env: { ANTHROPIC_API_KEY: "dummy", OPENAI_API_KEY: "dummy" } });
  expect((await pipe(user, ["permission prompt"])).stdout).toContain("gpt/gpt-4o-mini");
});

test("a provider that has no default model can be chosen before its model", async () => {
  const user = await createUser([say("Hello.")]);
  const { stdout, stderr } = await pipe(user, [`provider ${user.model.url}`, "ask Greet", "model own", "ask Greet"]);
  expect(stderr).toContain("next: Name one with model NAME.");
  expect(stdout).toMatch(/no model yet[^]*Hello\./);
});

test("an approved id is good for one call of the session, and can be taken back", async () => {
  const user = await createUser([
    say("Nothing to do."),
    write("a.txt", "a\n", "one"),
    say("Wrote it."),
    write("b.txt", "b\n", "one"),
    write("c.txt", "c\n", "two"),
  ]);
  const lines = ["approve one", "approve two", "unapprove two", "ask Look", "ask A", "ask B", "ask C"];
  expect((await pipe(user, lines)).code).toBe(4);
  expect(["a.txt", "b.txt", "c.txt"].map(user.has)).toEqual([true, false, false]);
});

test("an agent's session can approve nothing and widen nothing", async () => {
  const user = await createUser([write("a.txt", "a\n", "one")]);
  const { stderr } = await pipe(user, ["ask Write", "y", "approve one", "ask Write", "destructive on"], "", asAgent);
  expect(stderr.match(/^refused: .*/gm)).toEqual([
    expect.stringContaining("only a person may approve"),
    expect.stringContaining("cannot run in the mode allow"),
  ]);
  expect(await user.codes("tui --permission-mode allow", 3, asAgent)).toEqual(["not_permitted"]);
  expect(user.has("a.txt")).toBe(false);
});

test("the answer is shown once and as text, and progress off shows nothing else", async () => {
  const replies = [together(say("Looking."), read("sum.txt")), say("It is \u001b[2J\u009b\rwrong.")];
  const user = await createUser([replies, replies]);
  expect(await transcript(user, ["ask What is it?", "progress off", "ask What is it?"])).toMatchInlineSnapshot(`
    "! t3 prompt › ask What is it?
    Looking.
    ! · read_file sum.txt
    It is Jwrong.
    Run 1 is completed, and cost $0.00.
    ! t3 prompt › progress off
    Progress is off.
    ! t3 prompt › ask What is it?
    It is wrong.

    Run 2 is completed, and cost $0.00.
    ! t3 prompt › exit
    [exit 0]"
  `);
});

test("text goes to a command as it is, and t3 runs any other command", async () => {
  const user = await createUser();
  const note = `--json isn't "parsed" #3 $(touch ran)`;
  const lines = [`memory add ${note}`, "memory show 1", "memory list", "preflight Fix sum.txt so that the tests pass"];
  const { code, stdout } = await pipe(user, [...lines, "t3 ticket add '../ticket.md'", "t3 ticket list --help"]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/Concrete enough[^]*Usage: t3 ticket list/)]);
  expect(await user.json("memory list")).toMatchObject([{ content: note }]);
  expect(await user.json("ticket list")).toMatchObject([{ ticket: "T1" }]);
});

test("a command that reads stdin gets none of the session's, and help may be given a word", async () => {
  const user = await createUser();
  const session = user.spawn("tui");
  session.type("t3 mcp serve\n");
  await expect.poll(() => session.output.stderr).toContain("t3 mcp serve");
  session.type("help ask\nexit\n");
  expect(await session.done).toMatchObject({ code: 0, stdout: expect.stringContaining("ask [--clarify] TASK") });
});

test("the real program reads a pipe to its end, and --json keeps stdout for one value", async () => {
  const { repo, env, codes } = await createUser();
  const input = "smoke\r\nquery MATCH (n:SmokeTest) RETURN n.name\r\nnonsense";
  const args = ["tui", "--database", "../graph.db", "--json"];
  const { status, stdout, stderr } = spawnSync(join(projectRoot, "bin/t3"), args, { cwd: repo.path, env, input });
  expect([status, JSON.parse(stdout)]).toMatchObject([
    1,
    { problems: [{ code: "lines_failed" }], lines: [{ exit: 0 }, { exit: 0 }, { line: "nonsense", exit: 2 }] },
  ]);
  expect(String(stderr)).toMatch(/n\.name\nN.NAME\nteatree/);
  expect(await codes("ui", 2)).toEqual(["no_terminal"]);
});
