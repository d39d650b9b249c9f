import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createUser, delivery, finish, inspect, shell, write } from "../agent/user.js";
import { useClaude } from "../support/claude.js";
import { useCodex } from "../support/codex.js";
import { startPostgres } from "../support/postgres.js";
import { say, together } from "../support/providers/server.js";
import { startListener, useSandbox } from "../support/sandbox.js";
import { writeFiles } from "../support/scratch.js";
import * as claude from "../support/scripted-model.js";
import * as codex from "../support/scripted-responses.js";
import { createShop } from "../workspace/shop.js";

const fix = write("sum.txt", "right\n");

/** A user who has a sandbox, and a key of their own to keep from it. */
async function createConfinedUser(script, { env, ...options } = {}) {
  const user = await createUser(script, {
    env: {
      T3_SANDBOX: "required",
      T3_AGENT: "builtin:openrouter",
      T3_REQUIRE_HUMAN_APPROVAL_TO_MERGE: "false",
      ...env,
    },
    ...options,
  });
  await useSandbox(user);
  writeFiles(user.home, { ".ssh/id": "dummy key\n" });
  return user;
}

/** Fails unless it is confined. */
const CONFINED = `test ! -s "$HOME/.ssh/id" && test ! -e "$HOME/.local/share/teatree/teatree.db" && test ! -w "$HOME"`;

test("setup, hooks, gates and checks are all confined, and commit hooks can still stage, stash and reword", async () => {
  const outsider = await startListener();
  const reachOut = `node -e 'fetch("${outsider.url}").then(() => process.exit(1), () => {})'`;
  const user = await createConfinedUser(delivery(fix), {
    remote: "path",
    overlay: {
      setup: [CONFINED],
      checks: [CONFINED, reachOut, "echo seen | tee /dev/stdout >/dev/stderr", "! git branch made"],
      pull_request: { gates: { confined: CONFINED } },
    },
  });
  const hook = (body) => `#!/bin/sh\nset -e\n${CONFINED} || exit 1\n${body}\n`;
  user.write({
    ".git/hooks/pre-commit": hook(
      'git stash store "$(git stash create)"\necho formatted >> sum.txt\ngit add sum.txt\ngit config hook.was here',
    ),
    ".git/hooks/commit-msg": hook('(cat "$1"; echo; echo "Hooked: yes") > "$1.new"\nmv "$1.new" "$1"'),
    ".git/hooks/pre-push": hook("cat >/dev/null"),
  });

  expect((await user.json("doctor")).checks).toContainEqual({
    name: "sandbox",
    ok: true,
    detail: expect.stringMatching(/bubblewrap|Seatbelt/),
  });
  const { pull_requests } = await user.json("deliver ../ticket.md");

  expect(await user.repo.onBase("sum.txt")).toBe("right\nformatted\n");
  expect(user.git(user.repo.path, "show", "--no-patch", pull_requests[0].head)).toContain("Hooked: yes");
  expect([user.git(user.repo.path, "stash", "list"), outsider.visits]).toEqual(["", []]);
  expect(user.read(".git/config")).not.toContain("hook");

  user.git(user.repo.path, "switch", "--quiet", "--create", "mine", "origin/main");
  expect(await user.codes("push", 3, { env: { T3_SANDBOX: "off" } })).toEqual(["hook_refused"]);
  await user.json("push");
});

test("a confined service, check and agent reach the ticket's Postgres and each other", async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const psql = (sql) => `${postgres.bin}/psql "$DATABASE_URL" -Atc '${sql}'`;
  const visit = `node -e 'fetch(process.env.T3_URL_API).then((reply) => reply.text()).then(console.log)'`;
  // It is slow to start, and has no path to ask, so only its port can say that it is ready.
  const server = `setTimeout(() => require("http").createServer((_, reply) => reply.end(require("child_process").execSync(${JSON.stringify(psql("select 6 * 7"))}))).listen(process.env.PORT), 1500);`;
  const user = await createConfinedUser(delivery(shell(`${visit} && ${psql("create table sums (n int)")}`), fix), {
    files: { "server.js": server },
    overlay: {
      database: { kind: "postgres", url: postgres.url },
      services: { api: { run: `${CONFINED} && node server.js` } },
      checks: [`${CONFINED} && ${psql("select from sums")} && ${visit} | grep 42`],
    },
  });
  // The client is under the temporary folder, which a sandbox has its own of.
  user.env.PATH += `:${join(postgres.bin, "..")}:${postgres.bin}`;

  expect((await user.json("deliver ../ticket.md")).state).toBe("delivered");
  expect(user.model.requests[2].raw).toMatch(/42.*CREATE TABLE/);
  expect(await postgres.databases()).toEqual([]);
});

test("the example shop installs, migrates, serves and passes its checks and its browser tests, all confined", async () => {
  const shop = await createShop();
  await useSandbox(shop);
  shop.env.T3_SANDBOX = "required";
  await shop.json("shop workspace ticket ~/shop/ticket.md");
  await shop.json("run --ticket T1 tests");
  expect(await shop.json("e2e run T1")).toMatchObject({ passed: true, screenshots: [expect.any(String)] });
  await shop.json("workspace clean T1");
});

test("a stranger's ticket goes past its plan, confined, and its push and merge wait for a person", async () => {
  const script = delivery(together(inspect("cat sum.txt"), shell(`${CONFINED} && echo right > sum.txt`)));
  const user = await createConfinedUser(script, { remote: "github", isPrivate: false, env: { T3_SANDBOX: "auto" } });
  await user.hosted.createIssue({ title: "Fix the sum", author: "stranger" });
  const push = (await user.json("deliver 1", 4)).waiting;
  expect((await user.json(`approvals show ${push.id}`)).detail).toContain("CI would run its code");
  expect(await user.hosted.pulls()).toEqual([]);
  await user.json(`approvals approve ${push.id}`);
  const { waiting } = await user.json("deliver 1", 4);
  expect((await user.json(`approvals show ${waiting.id}`)).detail).toContain("somebody who cannot push");
  expect(await user.codes("run --ticket T1 tests", 3, { env: { T3_SANDBOX: "off" } })).toEqual(["needs_sandbox"]);
  await user.json(`approvals approve ${waiting.id}`);
  await user.json("deliver 1");
  expect(await user.repo.onBase("sum.txt")).toBe("right\n");
});

test("a submodule's and a worktree's pointers to git cannot be rewritten", async () => {
  const user = await createConfinedUser([], {
    overlay: {
      checks: [
        "git -C vendor/lib status && ! touch vendor/lib/.git && ! touch .git && ! mv vendor away && touch vendor/lib/new",
      ],
    },
  });
  user.git(
    user.repo.path,
    "-c",
    "protocol.file.allow=always",
    "submodule",
    "--quiet",
    "add",
    user.createRepo("lib"),
    "vendor/lib",
  );
  user.commit(user.repo.path, {});
  await user.json("workspace ticket ../ticket.md");
  await user.json("run --ticket T1 tests");
  expect(existsSync(join(await user.worktree(), "vendor/lib/new"))).toBe(true);
});

test("a run's commands leave the sandbox only in danger-full-access", async () => {
  const attempt = shell(
    'touch inside; touch "$HOME/outside"; echo {} > .teaagent/config.json; git branch made; cat ~/.ssh/id',
  );
  const user = await createConfinedUser([attempt, say("Done."), attempt, say("Done.")], {
    files: { ".teaagent/config.json": "{ }" },
  });
  const effects = () => [
    existsSync(join(user.home, "outside")),
    readFileSync(join(user.repo.path, ".teaagent/config.json"), "utf8") !== "{ }",
    user.has(".git/refs/heads/made"),
    user.told()[0].includes("dummy key"),
  ];
  await user.json("agent run openrouter Work --permission-mode allow");
  expect([user.has("inside"), ...effects()]).toEqual([true, false, false, false, false]);
  await user.json("agent run openrouter Work --permission-mode danger-full-access");
  expect(effects()).toEqual([true, true, true, true]);
});

test("a .git that leads to a hidden folder does not open it", async () => {
  const user = await createConfinedUser([shell("cat ~/.password-store/.git/HEAD"), say("Done.")]);
  writeFiles(user.home, { ".password-store/.git/HEAD": "dummy secret\n" });
  writeFiles(user.dir, { "folder/.git": `gitdir: ${user.home}/.password-store/.git\n` });
  await user.json("agent run openrouter Work --permission-mode allow --root ../folder");
  expect(user.told()).toEqual([expect.stringContaining("No such file")]);
});

test("Codex delivers a ticket as the only agent installed", async () => {
  const user = await createConfinedUser([], { env: { T3_AGENT: undefined } });
  const model = await codex.startResponsesModel([
    codex.finish({ plan: "Correct the sum." }),
    codex.shell("echo right > sum.txt"),
    codex.finish({ summary: "Corrected the sum." }),
    codex.finish({ verdict: "approve", findings: [] }),
    codex.finish({ lessons: [] }),
  ]);
  Object.assign(user.env, await useCodex(user, model));
  expect((await user.json("deliver ../ticket.md")).cost_usd).toBeGreaterThan(0);
  expect(await user.repo.onBase("sum.txt")).toBe("right\n");
  expect(new Set((await user.json("audit list")).map(({ runner }) => runner))).toEqual(new Set(["codex"]));
});

test.each([
  ["Claude Code", claude.startModel, claude.finish, useClaude],
  ["Codex", codex.startResponsesModel, codex.finish, useCodex],
])("%s asks a question, and the answer resumes its conversation", async (_, startModel, finish, use) => {
  const user = await createConfinedUser([], { env: { T3_AGENT: undefined } });
  const model = await startModel([
    finish({ plan: "Not yet.", question: "Which sum?" }),
    finish({ plan: "The first." }),
  ]);
  Object.assign(user.env, await use(user, model));
  const { waiting } = await user.json("deliver ../ticket.md --until plan", 4);
  expect(await user.json("questions list")).toMatchObject([{ id: waiting.id, question: "Which sum?" }]);

  await user.json(["questions", "answer", String(waiting.id), "The first one"]);
  expect(await user.json("deliver T1 --until plan")).toMatchObject({ state: "planned" });
  expect(JSON.stringify(model.requests[1].body)).toMatch(/Not yet\..*The first one/);
});

test("Claude Code reaches the ticket's service and the user's registry, and another model reviews its work", async () => {
  const registry = await startListener({ answer: () => "from the registry" });
  const user = await createConfinedUser(delivery().slice(2), {
    overlay: {
      services: {
        api: { run: `node -e 'http.createServer((_, reply) => reply.end("right")).listen(process.env.PORT)'` },
      },
    },
  });
  writeFiles(user.home, { ".npmrc": `registry=${registry.url}\n` });
  const get = (url) => `node -e 'http.get(process.argv[1], (reply) => reply.pipe(process.stdout))' ${url}`;
  const model = await claude.startModel([
    claude.finish({ plan: "Ask the service." }),
    claude.bash(`${get("$T3_URL_API")} > sum.txt; ${get("$(npm config get registry)")} > package.txt`),
    claude.finish({ summary: "Corrected the sum." }),
  ]);
  Object.assign(user.env, await useClaude(user, model));
  await user.json("deliver ../ticket.md --agent plan=claude --agent code=claude");
  expect([await user.repo.onBase("sum.txt"), await user.repo.onBase("package.txt")]).toEqual([
    "right\n",
    "from the registry\n",
  ]);
});

test("a repository that takes a tracked file's place is sent back to the agent, which can mend it", async () => {
  const author = "-c user.name=owner -c user.email=owner@example.com";
  const nest = shell(`rm sum.txt && git init -q sum.txt && git -C sum.txt ${author} commit -q --allow-empty -m Nest`);
  const mend = shell("rm -rf sum.txt && echo right > sum.txt");
  const user = await createConfinedUser(delivery(nest, finish({ summary: "Nested it." }), mend));
  expect((await user.json("deliver ../ticket.md")).state).toBe("delivered");
  expect(user.model.requests[3].raw).toMatch(/A git repository cannot be committed.*Remove sum\.txt\//);
});
