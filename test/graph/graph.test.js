import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { projectRoot, writeFiles } from "../support/scratch.js";
import { createWorld, fix, rejection, untilReviewed } from "../support/world.js";

const page = readFileSync(join(projectRoot, "docs/graph.md"), "utf8");
const documented = [...page.matchAll(/^(.+\?)\n\n```cypher\n([^`]+)```/gm)];

const rowsOf = async (world, cypher, ...flags) => (await world.json(["graph", "query", cypher, ...flags])).rows;

test("each documented question is answered from real deliveries, and from one overlay only", async () => {
  const world = await createWorld();
  writeFiles(world.dir, { "second.md": "# Explain the sum\n\nSay why.\n" });
  world.agent.reply(untilReviewed);
  await world.json(["deliver", join(world.dir, "ticket.md")], 4);
  const draft = { files: { ...fix.files, "draft.md": "Why?\n" } };
  const final = { files: { "docs/why.md": "So.\n" }, shell: "rm draft.md" };
  world.agent.reply({ plan: {}, code: [draft, final], review: [rejection, {}] });
  await world.json(["deliver", join(world.dir, "second.md")], 4);
  await world.json(["memory", "add", "Round down in sum.txt."]);
  await world.json(["memory", "add", "Leave checksum.txt alone", "--tag", "from:T2"]);

  const answers = {};
  for (const [, question, cypher] of documented) answers[question] = await rowsOf(world, cypher);
  expect(documented).toHaveLength(page.split("```cypher").length - 1);
  expect(answers).toEqual({
    "Which files change most?": [
      { repo: "app", path: "sum.txt", tickets: 2 },
      { repo: "app", path: "docs/why.md", tickets: 1 },
    ],
    "Which open pull requests will collide?": [{ one: "T1", other: "T2", path: "sum.txt" }],
    "Which files change together?": [{ one: "docs/why.md", other: "sum.txt", tickets: 1 }],
    "In which files does the agent need more than one try?": [
      { path: "docs/why.md", reworked: 1 },
      { path: "sum.txt", reworked: 1 },
    ],
    "Which tickets cost most?": [
      { ticket: "T2", runs: 5, usd: 0 },
      { ticket: "T1", runs: 3, usd: 0 },
    ],
    "What did other tickets learn in those files?": [{ ticket: "T2", lesson: "Leave checksum.txt alone" }],
    "What is remembered about the files that a ticket changes?": [
      { path: "sum.txt", memory: "Round down in sum.txt." },
    ],
  });

  const other = await world.addRepo("other");
  await world.useOverlay({ name: "bank", repos: [other.config] });
  expect(await rowsOf(world, "MATCH (n) RETURN n", "--overlay", "bank")).toEqual([]);
});

test("a graph in a file keeps what is written, and the copy of the records takes no writes", async () => {
  const world = await createWorld();
  const query = (cypher, ...flags) => ["graphqlite", "query", cypher, ...flags];
  const file = ["--database", "../graph.db"];
  expect(
    await world.transcript(
      "doctor graphqlite",
      ["graphqlite", "smoke", ...file],
      ["graph", "smoke", ...file],
      query("CREATE (:Note {words: 'two\\nlines', big: 9007199254740993})", ...file),
      query("MATCH (n) RETURN labels(n) AS labels, n.words, n.big", ...file),
      query("MATCH (n:SmokeTest) RETURN n.name"),
      "graph smoke",
      query("MATCH (n:SmokeTest) RETURN n.name"),
      query("CREATE (:Note)"),
      query("MATCH (n RETURN n"),
    ),
  ).toMatchInlineSnapshot(`
    "$ t3 doctor graphqlite
    ok  graph  Grafeo 0.6.0
    $ t3 graphqlite smoke --database ../graph.db
    ! · Created an empty graph in /graph.db
    Grafeo 0.6.0 wrote a node and read it back.
    N.NAME
    teatree
    $ t3 graph smoke --database ../graph.db
    Grafeo 0.6.0 wrote a node and read it back.
    N.NAME
    teatree
    $ t3 graphqlite query 'CREATE (:Note {words: '\\''two\\nlines'\\'', big: 9007199254740993})' --database ../graph.db
    Made 4 changes.
    $ t3 graphqlite query 'MATCH (n) RETURN labels(n) AS labels, n.words, n.big' --database ../graph.db
    LABELS         N.WORDS    N.BIG
    ["SmokeTest"]  null       null
    ["Note"]       two lines  9007199254740993
    $ t3 graphqlite query 'MATCH (n:SmokeTest) RETURN n.name'
    No rows.
    $ t3 graph smoke
    Grafeo 0.6.0 wrote a node and read it back.
    N.NAME
    teatree
    $ t3 graphqlite query 'MATCH (n:SmokeTest) RETURN n.name'
    N.NAME
    teatree
    $ t3 graphqlite query 'CREATE (:Note)'
    ! error: That query writes, but this graph is a copy of t3's records. Nothing was kept.
    ! next: Add --database FILE for a graph of your own.
    [exit 2]
    $ t3 graphqlite query 'MATCH (n RETURN n'
    ! error: The query failed: syntax error: [Cypher] Expected RParen
    !   --> query:1:10
    !    |
    !  1 | MATCH (n RETURN n
    !    |          
    ! next: t3 graph query --help
    [exit 2]"
  `);
});

/** It would take hours. */
const ENDLESS = "MATCH (a:N), (b:N), (c:N), (d:N) WHERE a.i + b.i + c.i + d.i < 0 RETURN count(*)";

test.each(["SIGINT", "SIGKILL"])("one %s ends a long query, and frees its file", async (signal) => {
  const world = await createWorld();
  const file = ["--database", "../graph.db"];
  const running = world.spawn([
    "graph",
    "query",
    `UNWIND range(1, 999) AS i CREATE (:N {i: i}) WITH count(*) AS made ${ENDLESS}`,
    ...file,
  ]);
  await expect.poll(() => running.output.stderr).toContain("Created an empty graph");
  running.kill(signal);
  expect((await running.done).stderr.includes("Interrupted")).toBe(signal === "SIGINT");
  await expect.poll(() => rowsOf(world, "MATCH (n) RETURN count(n) AS nodes", ...file)).toEqual([{ nodes: 0 }]);
});

test("a file that is not a graph is left as it is", async () => {
  const world = await createWorld();
  expect(await world.codes("graph smoke --database sum.txt", 1)).toEqual(["graph_unreadable"]);
  expect(readFileSync(join(world.repo.path, "sum.txt"), "utf8")).toBe("wrong\n");
});
