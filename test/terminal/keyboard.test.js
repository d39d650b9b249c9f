// The session at a terminal, in this process. test/real/tui.test.js has what needs a real one: signals and raw mode.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createUser, read, write } from "../agent/user.js";
import { cut, say, together } from "../support/providers/server.js";
import { keys, sitAt } from "./terminal.js";

const PROMPT = /t3 [\w-]+ › $/;
const QUESTION = /\[y\/N\] $/;

async function openSession(user, flags = "") {
  const terminal = sitAt(user, `tui ${flags}`);
  const greeting = await terminal.sees(PROMPT);
  /** Types a line, and gives all that is shown up to the next prompt or question. */
  const send = (line, until = PROMPT) => terminal.press(`${line}\r`, new RegExp(`\\n[^]*${until.source}`));
  return { ...terminal, greeting, send };
}

test("a person's mistakes do not fail the session, and each line is kept for the next one", async () => {
  const user = await createUser();
  const first = await openSession(user, "--permission-mode read-only");
  expect(first.greeting).toMatch(/^teatree openrouter\/\S+ · mode read-only · .*app\nask TASK starts a run/);
  expect(await first.send("help")).toMatch(/Runs\n +ask \[--clarify\] TASK[^]*exit +Leave/);
  expect(await first.send("exit now")).toContain("error: exit takes nothing more.");
  expect(await first.press(`memory add Dropped${keys.ctrlC}`, /\^C\n.*› $/)).not.toContain("Saved");
  for (const line of ["memory add Kept", "approvals", "approvals", " "]) await first.send(line);
  first.type(keys.ctrlD);
  expect((await first.done).code).toBe(0);
  expect(readFileSync(join(user.home, ".local/share/teatree/tui-history"), "utf8")).toBe(
    "help\nexit now\nmemory add Kept\napprovals\n",
  );

  const second = await openSession(user);
  expect(await second.send(keys.up)).toContain("No call is approved.");
  await second.press(keys.up + keys.up, /› memory add Kept$/);
  second.kill();
  await second.done;
  expect(await user.json("memory list")).toMatchObject([{ content: "Kept" }]);
});

test("only what is typed after a diff is shown can approve it, and Ctrl-C leaves the call waiting", async () => {
  const user = await createUser([
    write("sum.txt", "right\n"),
    say("Left as it was."),
    write("sum.txt", "better\n"),
    say("Corrected.\n"),
  ]);
  const { send, press } = await openSession(user);
  expect(await send("ask Correct the sum\ry", QUESTION)).toMatch(/-wrong\n\+right\n\nLet the agent write_file sum.txt/);
  await press("n\r", /Left as it was[^]*There is no command y[^]*› $/);
  expect(user.read("sum.txt")).toBe("wrong\n");

  await send("ask Correct it better\rmemory add Typed ahead", QUESTION);
  expect(await press(keys.ctrlC, PROMPT)).toContain("Run 2 is pending_approval");
  expect(await send("resume 2", QUESTION)).toContain("+better");
  expect(user.read("sum.txt")).toBe("wrong\n");
  expect(await send("y")).toMatch(/Corrected\.\nRun \d is completed/);
  expect([user.read("sum.txt"), await user.json("memory list")]).toEqual(["better\n", []]);
});

test("Ctrl-C stops the run alone and drops what was typed ahead, and resume finishes it", async () => {
  const user = await createUser([
    together(say("Looking."), read("missing.txt")),
    cut(say("Half a reply"), "stalled"),
    say("The whole reply."),
  ]);
  const { send, press, type } = await openSession(user);
  expect(await send("ask Take your time", /Half a reply/)).toMatch(/· read_file missing.txt\n· .*missing.txt/);
  type("memory add Typed ahead\r");
  expect(await press(keys.ctrlC, PROMPT)).toMatch(/Run 1 is failed:interrupted[^]*next: resume 1 goes on/);
  expect((await send("resume 1")).match(/The whole reply/g)).toHaveLength(1);
  expect(await user.json("memory list")).toEqual([]);
});

test("Tab completes verbs, their words, paths and t3's own commands", async () => {
  const user = await createUser([], { files: { "docs/graph.db": "", "docs/gr\u001b[2Jim": "" } });
  await user.json("ticket add ../ticket.md");
  await user.json("memory add Kept");
  const { press } = await openSession(user);
  for (const [start, whole] of [
    ["perm", "permission "],
    ["undo", "undo "],
    ["permission wo", "permission workspace-write "],
    ["memory se", "memory search "],
    ["memory show ", "memory show 1 "],
    ["provider openr", "provider openrouter "],
    ["subagent of", "subagent off "],
    ["root do", "root docs/"],
    ["use docs/gr", "use docs/graph.db"],
    ["t3 ticket show T", "t3 ticket show T1 "],
    ["use nowhere/a", "use nowhere/a"],
    ["heartbeat 1", "heartbeat 1"],
  ]) {
    // The editor takes a Tab that arrives with other keys for pasted text, and holds keys back while it completes.
    await press(start, new RegExp(`${start}$`));
    await press("\t", /$/);
    expect(await press(`|${keys.redraw}`, /› .*\|$/)).toContain(`› ${whole}|`);
    await press(keys.ctrlC, PROMPT);
  }
});

test("each setting says what the next run would get", async () => {
  const { send } = await openSession(await createUser(), "--provider openrouter --model first");
  for (const [line, said] of [
    ["route-model on", "openrouter/first · routing, but this model wins · mode prompt"],
    ["provider openrouter", "openrouter/first · "],
    ["model default", " · routing by task · mode prompt"],
    ["use ../graph.db", "app · graph ../graph.db\n"],
    ["use default", "app\n"],
    ["progress on", "Progress is on."],
    ["approve one", "The next call with the id one is approved."],
    ["approvals", "\none\n"],
    ["root ../missing", "next: Check the path"],
  ])
    expect(await send(line), line).toContain(said);
});
