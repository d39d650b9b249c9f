// The written pages can drift too: these tests hold their links and command lines to the project as it is.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { registry } from "../../src/commands/registry.js";
import { flagOf } from "../../src/runtime/command.js";
import { route } from "../../src/surfaces/cli/route.js";
import { projectRoot } from "../support/scratch.js";

const pagesIn = (folder) =>
  readdirSync(join(projectRoot, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));

const read = (page) => readFileSync(join(projectRoot, page), "utf8");
const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);

const anchorsOf = (page) =>
  matches(read(page), /^#+ (.+)$/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

function leadsSomewhere(page, link) {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(projectRoot, target)) && (!anchor || anchorsOf(target).includes(anchor));
}

/** The lines of shell blocks, and the code spans, that start with `t3` and a word in lower case. */
const commandLinesOf = (text) => [
  ...matches(text, /`t3 ([a-z][^`\n]*)`/g),
  ...matches(text, /^```sh\n([^]*?)^```/gm).flatMap((block) => matches(block, /^t3 ([a-z][^#|\n]*)/gm)),
];

async function isRealCommand(line) {
  const { name, rest } = route(line.trim().split(/\s+/));
  if (!registry.has(name)) return name !== "" && rest.length === 0;
  const flags = Object.keys((await registry.get(name).load()).input.shape).map(flagOf);
  return matches(rest.join(" "), /(?:^|[ [])(--[a-z-]+)/g).every((flag) => flags.includes(flag));
}

describe.each([...pagesIn("."), ...pagesIn("docs")])("%s", (page) => {
  test("links only to files and headings that exist", () => {
    const links = matches(read(page), /\]\((?!\w+:)([^)\s]+)\)/g);
    expect(links.filter((link) => !leadsSomewhere(page, link))).toEqual([]);
  });

  test("shows only commands and flags that exist", async () => {
    const unknown = [];
    for (const line of commandLinesOf(read(page))) if (!(await isRealCommand(line))) unknown.push(line);
    expect(unknown).toEqual([]);
  });
});

test("a wrong link, command or flag would be found", async () => {
  expect(["docs/states.md#ticket", "docs/states.md#no", "no.md"].map((to) => leadsSomewhere("README.md", to))).toEqual([
    true,
    false,
    false,
  ]);
  const lines = commandLinesOf("`t3 ticket lst`, `t3 ticket list --limit 1`\n```sh\nt3 status --no # why\n```");
  expect(await Promise.all(lines.map(isRealCommand))).toEqual([false, true, false]);
});
