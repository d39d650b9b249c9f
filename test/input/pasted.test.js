import { describe, expect, test } from "vitest";
import { readFrontMatter } from "../../src/core/front-matter.js";
import { parseNotionUrl } from "../../src/core/notion/address.js";
import { parseIssueUrl, parsePullUrl, parseRemote } from "../../src/core/remotes.js";
import { parseSkill } from "../../src/core/skills.js";
import { parseSlackUrl } from "../../src/core/slack-urls.js";
import { slug } from "../../src/core/text.js";
import { createWorld } from "../support/world.js";

const spellingsOf = (url) => [
  `${url}/`,
  `${url}#issuecomment-5`,
  `${url}/?utm_source=mail#top`,
  ` <${url}>\n`,
  `(${url}).`,
  url.replace(/^\w+:\/\//, ""),
];

describe("a link as people paste it", () => {
  const [page, id] = ["example.com/owner/app", "0123456789abcdef0123456789abcdef"];

  test.each([
    [`https://${page}/issues/12`, parseIssueUrl, { page, number: 12 }],
    [`https://${page}/-/work_items/12`, parseIssueUrl, { page, number: 12 }],
    [`https://${page}/pull/12`, parsePullUrl, { page, number: 12 }],
    [`https://${page}/pull/12/files`, parsePullUrl, { page, number: 12 }],
    [`https://${page}/-/merge_requests/12/diffs`, parsePullUrl, { page, number: 12 }],
    ["https://shop.slack.com/archives/C12", parseSlackUrl, { workspace: "https://shop.slack.com", channel: "C12" }],
    [`https://www.notion.so/shop/Plan-${id}`, parseNotionUrl, id],
  ])("%s", (url, parse, address) => {
    for (const spelling of [url, ...spellingsOf(url)]) expect(parse(spelling), spelling).toEqual(address);
  });

  test("may lead to a diff, but a path is no link", () => {
    expect(parsePullUrl(`https://${page}/pull/12.diff`)).toEqual({ page, number: 12 });
    for (const path of ["/srv/owner/app/issues/12", "../owner/app/issues/12", "file:///owner/app/issues/12"])
      expect(parseIssueUrl(path)).toBeUndefined();
    expect(parseRemote("file:///srv/100%")).toEqual({ kind: "path", path: "/srv/100%" });
  });

  test("names the same thing in each command", async () => {
    const world = await createWorld({ remote: "github" });
    await world.hosted.createIssue({ title: "Fix the sum", body: "" });
    const site = `${world.server.url}/${world.hosted.repo}`;
    for (const url of spellingsOf(`${site}/issues/1`)) {
      for (const verb of ["add", "show"])
        expect(await world.json(["ticket", verb, url])).toMatchObject({ ticket: "T1" });
      expect((await world.json(["post", url, "--body", "Seen"], 4)).waiting.id).toBe(1);
      expect(await world.codes(["maintainer", "show", url], 3)).toEqual(["not_maintained"]);
    }
    const { repo } = world.hosted;
    for (const short of ["#1", `${repo}#1`, `${repo.toUpperCase()}#1`, "app#1"])
      for (const verb of ["add", "show"])
        expect(await world.json(["ticket", verb, short])).toMatchObject({ ticket: "T1" });
    expect(await world.codes(["ticket", "add", "other/app#1"], 2)).toEqual(["unknown_repository"]);
    world.git(world.repo.path, "switch", "--quiet", "--create", "topic");
    world.commit(world.repo.path, { "sum.txt": "right\n" });
    await world.gitAsync(world.repo.path, "push", "--quiet", world.hosted.pushUrl, "topic");
    world.git(world.repo.path, "switch", "--quiet", "main");
    await world.hosted.createPull({ branch: "topic", author: "owner" });
    for (const url of spellingsOf(`${site}/pull/2/files`)) {
      for (const command of ["pr adopt", "ticket show", "ticket add"])
        expect(await world.json([...command.split(" "), url])).toMatchObject({ ticket: "T2" });
      expect((await world.json(["post", url, "--body", "Seen"], 4)).waiting.id).toBe(2);
    }
    for (const short of ["!2", `${repo}#2`, "app!2"])
      expect(await world.json(["pr", "adopt", short])).toMatchObject({ ticket: "T2" });
  });
});

describe("front matter as people save it", () => {
  const description = `Use when: it's "late", as in #12`;
  const clean = `---\nname: style\ndescription: ${description}\nrequires: [rules, t3:café]\n---\n\nText\n`;
  const described = (value) => clean.replace(description, value);

  test.each([
    ["clean", clean],
    ["spaces after each line", clean.replaceAll("\n", "  \n")],
    ["Windows line ends", clean.replaceAll("\n", "\r\n")],
    ["blank lines first", `\n\n${clean}`],
    ["colours from a terminal", clean.replace(/^description.*/m, "\u001b[32m$&\u001b[0m")],
    ["comments", clean.replace("style\n", "style # ours\n# name: old\n").replace("]\n", "] # [code]\n")],
    ["a quoted name", clean.replace("style", '"style" # ours')],
    ["a block list", clean.replace(/ \[.*/, "\n- rules\n\n# - code\n- 'café'")],
    ["double quotes", described(JSON.stringify(description))],
    ["single quotes", described(`'${description.replace("'", "''")}'`)],
    ["a folded block", described(`>-\n  ${description.replace(", ", ",\n\n  ")}`)],
    ["a literal block", described(`|+\n  ${description}`)],
    ["other keys", clean.replace("name:", "metadata:\n  name: other\n  requires: [code]\nname:")],
  ])("%s", (_how, text) => {
    expect(parseSkill(text, "folder")).toEqual({
      name: "style",
      description,
      requires: ["rules", "café"],
      body: "Text",
    });
  });

  test("may be empty or absent, and a later rule does not close it", () => {
    expect(readFrontMatter("---\n---\nOne\n\n---\nTwo").body).toBe("One\n\n---\nTwo");
    expect(parseSkill("description: no", "folder")).toMatchObject({ name: "folder", description: "" });
  });
});

describe("a title in any script", () => {
  test("keeps its Latin letters", () => {
    const titles = ["Größe ändern", "Łódź: błąd", "Blåbær på Øya", "Sửa đường dẫn", "Sınıfı düzelt", "Ｆｉｘ ２"];
    expect(titles.map(slug).join(" ")).toBe("grosse-andern lodz-blad blabaer-pa-oya sua-duong-dan sinifi-duzelt fix-2");
  });

  test("gives a branch of its own", async () => {
    const world = await createWorld({ remote: "github" });
    const branches = [];
    for (const title of ["修复总和", "Исправить 2 ошибки", "إصلاح API", "🌳"]) {
      await world.hosted.createIssue({ title, body: "" });
      const issue = String(branches.length + 1);
      await world.json(["workspace", "ticket", issue]);
      branches.push(world.git(await world.worktree(issue), "branch", "--show-current"));
    }
    expect(branches).toEqual(["t3/1", "t3/2", "t3/3-api", "t3/4"]);
  });
});
