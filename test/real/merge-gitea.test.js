import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { secret } from "../leaks/stage.js";
import { addWeb, approvalStates, BRANCH, noRetro, unattended } from "../merge/stage.js";
import { installFromConda } from "../support/conda.js";
import { startGitea } from "../support/gitea.js";
import { writeFiles } from "../support/scratch.js";
import { createWorld, fix, untilReviewed } from "../support/world.js";

let gitea;
beforeAll(async () => void (gitea = await startGitea()));
afterAll(() => gitea?.stop());

/** Gitea behind a relay, which lists each request to merge with Gitea's answer, and awaits `before` ahead of it. */
async function watchMerges() {
  const watch = { merges: [], before: async () => {} };
  const relay = createServer((incoming, response) => {
    const { method, url: path, headers } = incoming;
    const isMerge = method === "POST" && path.endsWith("/merge");
    void Promise.resolve(isMerge && watch.before()).then(() =>
      incoming.pipe(
        request(gitea.url + path, { method, headers }, (reply) => {
          if (isMerge) watch.merges.push({ repo: /owner\/([a-z]+)/.exec(path)[1], status: reply.statusCode });
          reply.pipe(response.writeHead(reply.statusCode, reply.headers));
        }),
      ),
    );
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  onTestFinished(() => relay.close().closeAllConnections());
  const url = `http://127.0.0.1:${relay.address().port}`;
  async function createRepo(...details) {
    const repo = await gitea.createRepo(...details);
    return { ...repo, cloneUrl: repo.cloneUrl.replace(gitea.url, url) };
  }
  return Object.assign(watch, { server: { ...gitea, url, createRepo } });
}

test("two repositories merge in order, and neither before both are green", async () => {
  const { server, merges } = await watchMerges();
  const world = await createWorld({ remote: server, env: noRetro });
  const web = await addWeb(world);
  const [app, front] = (await world.json("deliver ../ticket.md --wait 0", 4)).pull_requests;
  expect([(await world.hosted.pulls())[0].body, (await web.hosted.pulls())[0].body]).toEqual([
    expect.stringContaining(`- this one\n- ${front.url}`),
    expect.stringContaining(`- ${app.url}\n- this one`),
  ]);
  await world.hosted.setCheck(app.head, "ci", "passed");
  expect([(await world.json("deliver T1 --wait 0", 4)).waiting.kind, merges]).toEqual(["checks", []]);

  await web.hosted.setCheck(front.head, "ci", "passed");
  await world.json("deliver T1", 4);
  await world.json("approvals approve 1");
  expect(await world.json("deliver T1")).toMatchObject({ state: "delivered" });
  expect(merges.filter(({ status }) => status === 200).map(({ repo }) => repo)).toEqual(["app", "web"]);
  expect([await world.repo.onBase("sum.txt"), await web.onBase("sum.txt")]).toEqual(["right\n", "shown\n"]);
  expect([await world.hosted.branches(), await web.hosted.branches()]).toEqual([["main"], ["main"]]);
});

test("a push between the gate's read and its call to merge is refused by Gitea", async () => {
  const watch = await watchMerges();
  const world = await createWorld({ remote: watch.server, env: noRetro, overlay: { ci: false } });
  world.agent.reply(untilReviewed);
  await world.json("deliver ../ticket.md", 4);
  await world.json("approvals approve 1");
  let pushed;
  watch.before = async () => (pushed ??= await world.repo.push(BRANCH, { "extra.txt": "Extra\n" }));
  expect(await world.codes("deliver T1", 3)).toEqual(["head_moved"]);
  expect(watch.merges).toContainEqual({ repo: "app", status: 409 });
  expect([await world.repo.onBase("sum.txt"), await approvalStates(world)]).toEqual(["wrong\n", ["withdrawn"]]);
  expect(await world.hosted.pulls()).toMatchObject([{ state: "open", head: pushed }]);
});

test("a merge that reached the base, but that Gitea never marked, is not asked for again", async () => {
  const watch = await watchMerges();
  const world = await createWorld({ remote: watch.server, env: unattended, overlay: { ci: false } });
  world.agent.reply(untilReviewed);
  const delivery = world.spawn("deliver ../ticket.md");
  let landed;
  watch.before = async () => {
    watch.before = async () => {};
    landed = await world.repo.push("main", fix.files);
    delivery.kill("SIGKILL");
    await new Promise(() => {});
  };
  expect((await delivery.done).code).toBe("SIGKILL");

  expect(await world.json("deliver T1", 0, { now: () => Date.now() + 28_000 })).toMatchObject({ state: "delivered" });
  expect(watch.merges).toEqual([]);
  expect(await world.gitAsync(world.repo.path, "ls-remote", world.hosted.pushUrl, "refs/heads/main")).toContain(landed);
});

test("large files come down and go up through Git LFS, even if the user's checkout has none yet", async () => {
  const world = await createWorld({ remote: gitea, env: unattended, overlay: { ci: false } });
  const { path } = world.repo;
  symlinkSync(join(await installFromConda("git-lfs", "3.7.1"), "git-lfs"), join(world.bin, "git-lfs"));
  world.git(path, "lfs", "install");
  const [theirs, ours, byHand] = [0, 1, 2].map(() => randomBytes(2000).toString("base64"));
  await world.repo.push("main", {
    ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n",
    "theirs.bin": theirs,
  });

  world.agent.reply({ ...untilReviewed, code: { files: { "ours.bin": ours }, shell: "cp theirs.bin ~/seen" } });
  expect(await world.json("deliver ../ticket.md")).toMatchObject({ state: "delivered" });
  expect(readFileSync(join(world.home, "seen"), "utf8")).toBe(theirs);
  expect(await world.repo.onBase("ours.bin")).toMatch(/^version https:\/\/git-lfs/);

  world.git(path, "switch", "--create", "topic", "origin/main");
  writeFiles(path, { "by-hand.bin": byHand });
  world.commit(path, {});
  await world.json("push");
  const media = (file) => gitea.api("GET", `/repos/${world.hosted.repo}/media/${file}`);
  expect([await media("ours.bin"), await media("by-hand.bin?ref=topic")]).toEqual([ours, byHand]);
  expect([world.git(path, "status", "--porcelain"), existsSync(join(path, "dev"))]).toEqual(["", false]);

  // The secret straddles the end of the first piece that is read.
  const rows = "1234567\n".repeat(2 ** 19 - 1);
  world.commit(path, { "dump.bin": `${rows}${secret}\n${rows}`, "picture.bin": `\0${secret}` });
  world.commit(path, { "dump.bin": rows });
  const { problems } = await world.json("push", 3);
  expect(problems.map(({ message }) => message)).toEqual([
    expect.stringMatching(/dump\.bin:524288 has a secret \(github\)/),
  ]);
});
