// FUZZ_RUNS and FUZZ_SEED make a longer run of these.
import { join } from "node:path";
import { parseEnv } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withJsonDecisions } from "../../src/adapters/model/decisions.js";
import { registry } from "../../src/commands/registry.js";
import { setVariables } from "../../src/core/env-file.js";
import { judgeShell } from "../../src/core/guard/guard.js";
import { parseNotionId } from "../../src/core/notion/address.js";
import { toBlocks, toSpans } from "../../src/core/notion/from-markdown.js";
import { renderBlocks, renderSpans } from "../../src/core/notion/to-markdown.js";
import { fillIn } from "../../src/core/placeholders.js";
import { scheduledPosture, scheduleSchema } from "../../src/core/posture.js";
import { Failure } from "../../src/core/problems.js";
import { fillTemplate } from "../../src/core/prompt-template.js";
import { parseIssueUrl, parsePullUrl, parseRemote } from "../../src/core/remotes.js";
import { inspectShell } from "../../src/core/shell/inspect.js";
import { parseSkill } from "../../src/core/skills.js";
import { decodeText, escapeText, readsAs, tableBlocks, withMonospaceTables } from "../../src/core/slack-text.js";
import { parseSlackUrl } from "../../src/core/slack-urls.js";
import { flagOf } from "../../src/runtime/command.js";
import { fieldsOf, parseFlags } from "../../src/surfaces/cli/flags.js";
import { route } from "../../src/surfaces/cli/route.js";
import { diffView } from "../../src/surfaces/web/diff.js";
import { createGit } from "../../src/adapters/git/git.js";
import { processes } from "../../src/adapters/process/processes.js";
import { createScratch } from "../support/scratch.js";

const { FUZZ_RUNS = 150, FUZZ_SEED = 1 } = process.env;
const runs = { seed: Number(FUZZ_SEED), numRuns: Number(FUZZ_RUNS) };
const always = (...parts) =>
  fc.assert(
    fc.asyncProperty(...parts.slice(0, -1), async (...values) => {
      await parts.at(-1)(...values);
    }),
    runs,
  );

/** Texts made of a language's own pieces, which are given with a space between them. */
function textOf(pieces) {
  const unit = fc.constantFrom(...pieces.split(" "), " ", "\n", "a", "1", "é", "🌳", "__proto__");
  return fc.string({ unit, maxLength: 30, size: "max" });
}

const around = {
  cwd: "/work",
  env: {},
  repos: [],
  configuration: [],
  realPath: (path) => path,
  checkoutAt() {},
  askGit() {},
  readFile() {},
};

const addresses = textOf(
  "https:// file:// ssh:// git@ example.com x.slack.com notion.so / : % [ ? # < /issues/ /pull/",
);
const markdown = textOf("* ** _ ` ``` [ ]( ) ![ ]: [^ > - 1. [x] | --- # ~~ < \\ http:// www. &amp; \t");
const shell = textOf(
  "git gh push commit -c -m -- env sudo xargs find -exec sh eval cd printf %s for in do done if then fi case esac " +
    "f() { } ( ) $( ${ $(( ` ' \" \\ ; && | > < <<E E = $a $@ [[ ]] * , :- # cat curl alias constructor",
);

test.each([
  ["remotes", addresses, parseRemote],
  ["links", addresses, (text) => [parseIssueUrl, parsePullUrl, parseSlackUrl, parseNotionId].map((read) => read(text))],
  ["prompts", textOf("{{ }} = { $ constructor"), (text) => fillTemplate(text, new Map())],
  ["Notion's Markdown", markdown, (text) => [renderBlocks(toBlocks(text)), renderSpans(toSpans(text))]],
  ["Slack's tables", textOf("| |-| |a|\n \\| ``` :"), (text) => [tableBlocks(text), withMonospaceTables(text)]],
  ["the shell guard", shell, (text) => judgeShell(text, around)],
  ["read-only commands", shell, (text) => inspectShell(text, () => [])],
])("%s: any text is read, or refused with a reason", (_name, texts, read) =>
  always(texts, (text) => {
    const attempt = () => {
      try {
        read(text);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
      }
    };
    expect(attempt).not.toThrow();
  }),
);

test("every command is routed to, and gets any text as it was typed", async () => {
  const commands = await Promise.all([...registry].map(async ([name, entry]) => [name, await entry.load()]));
  for (const [name] of commands) expect(route(name.split(" ")).name).toBe(name);
  await always(fc.constantFrom(...commands), textOf("- -- = --json -h --overlay help '"), ([name, command], text) => {
    const { flags, positionals } = fieldsOf(command);
    const given = flags.filter(({ type }) => type === "string");
    const placed = positionals.slice(0, 1).filter(({ type }) => type === "string");
    const words = [...given.map(({ key }) => `${flagOf(key)}=${text}`), "--", ...placed.map(() => text)];
    const routed = route([...name.split(" "), ...words]);
    expect(routed).toMatchObject({ name, json: false, help: false, overlay: undefined });
    const expected = [...given, ...placed].map(({ key, many }) => [key, many ? [text] : text]);
    expect(parseFlags(name, command, routed.rest)).toEqual(Object.fromEntries(expected));
  });
});

test("an env file gets the value, keeps the others, and is the same a second time", () => {
  const lines = fc.constantFrom("A=old", "export A = 'x\nB=no'", 'C="y\nA=no"', "# A=no", "", "D=it's", "AA=1 # why");
  return always(fc.array(lines), fc.constantFrom("\n", "\r\n"), textOf('$ # " = ${A}'), (chosen, newline, value) => {
    const before = chosen.join(newline);
    const after = setVariables(before, { A: value });
    expect(setVariables(after, { A: value })).toBe(after);
    expect(parseEnv(`${after}\n`)).toEqual({ ...parseEnv(`${before}\n`), A: value });
  });
});

test("a skill's description and body come back as they were", () =>
  always(textOf(": # ' \" \\ - > | --- requires:"), textOf("--- name: requires:"), (words, body) => {
    const description = words.replace(/\s+/g, " ").trim();
    for (const value of [JSON.stringify(description), `'${description.replaceAll("'", "''")}'`]) {
      const skill = parseSkill(`---\ndescription: ${value}\n---\n${body}`, "folder");
      expect(skill).toEqual({ name: "folder", description, requires: [], body: body.trim() });
    }
  }));

test("a placeholder's value is never read as a template", () =>
  always(textOf("$& $1 ${ticket.name} {{name}} } \\"), (value) => {
    expect(fillIn("${HOME}<${ticket.name}>", new Map([["ticket.name", value]]), "env")).toBe(`\${HOME}<${value}>`);
    expect(fillTemplate("<{{name}}>", new Map([["name", value]]))).toBe(`<${value}>`);
  }));

test("a schedule's span holds from its start until its end, past midnight and Sunday too", () => {
  const days = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
  return always(fc.nat(6), fc.nat(6), fc.nat(23), fc.nat(23), fc.nat(7 * 24 - 1), (first, more, from, hours, now) => {
    const to = (from + hours + 1) % 24;
    const span = { days: `${days[first]}-${days[(first + more) % 7]}`, from: `${from}:00`, to: `${to}:00` };
    const since = (now - first * 24 - from + 14 * 24) % (7 * 24);
    const holds = Math.floor(since / 24) <= more && since % 24 <= hours;
    const monday = Date.UTC(2024, 0, 1, now);
    const schedule = scheduleSchema.parse([{ ...span, posture: "holiday" }]);
    expect(scheduledPosture(schedule, monday, "UTC")).toBe(holds ? "holiday" : undefined);
  });
});

test("a Slack message reads as what was sent, with its emoji by name, and as nothing else", () =>
  always(textOf(": :tree: < & 1\ufe0f\u20e3"), (text) => {
    const held = decodeText(escapeText(text)).replaceAll("🌳", ":deciduous_tree:");
    expect([readsAs(held, text), readsAs(`${held}!`, text)]).toEqual([true, false]);
  }));

test("a model's JSON decision is found among its prose, and a broken one is never a call to a tool", async () => {
  async function decide(text) {
    const model = withJsonDecisions({ reply: async () => ({ kind: "reply", reply: { text, calls: [] } }) }, true);
    return (await model.reply({ system: "", tools: [{}], messages: [], position: { turn: 0 } })).reply;
  }
  const input = fc.record({ content: textOf('{ } " \\ ``` "type":') });
  await always(textOf("``` json Here:"), input, fc.nat(), async (prose, given, cut) => {
    const json = JSON.stringify({ type: "tool", tool_name: "write", arguments: given });
    expect((await decide(prose + json + prose)).calls).toMatchObject([{ name: "write", input: given }]);
    const { calls } = await decide(json.slice(0, cut % json.length));
    expect(calls.filter(({ name }) => name !== "decision")).toEqual([]);
  });
});

test("a diff gives each added line, even one that looks like part of a diff", async () => {
  const scratch = createScratch();
  const path = scratch.createRepo("app");
  const base = scratch.git(path, "rev-parse", "HEAD");
  const texts = fc.sample(textOf("diff\u00a0--git\u00a0 @@ +1 +++ --- \\ \r b/"), { ...runs, numRuns: 60 });
  const files = Object.fromEntries(
    texts.map((text, index) => [join("a b", `é${index} b`), `${text.replaceAll("\u00a0", " ")}\n`]),
  );
  const head = scratch.commit(path, files);
  const repository = createGit(processes, scratch.env, new AbortController().signal).repository(path);
  const [commit] = await repository.readCommits(head, [base]);
  const read = {};
  for await (const file of commit.files()) read[file.path] = `${file.text}\n`;
  expect(read).toEqual(files);
  const lines = Object.values(files).join("").split("\n").length - 1;
  const page = await diffView(await repository.diff(base, head), "app", { path: "/", query: {} });
  expect(page.valueOf()).toMatch(new RegExp(`60 files</span\\s*><span class="tally"><ins>\\+${lines}</ins>`));
  expect(page.valueOf()).toContain("<code>a b/é0 b</code>");
});
