import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

const line = '{"content": "Use the café"}';

test("memories in another encoding are refused, and never imported garbled", async () => {
  const world = await createWorld();
  writeFiles(world.dir, { "latin.jsonl": Buffer.from(line, "latin1"), "windows.jsonl": `\uFEFF${line}\r\n\r\n` });
  expect(await world.codes("memory import ../latin.jsonl", 2)).toEqual(["not_utf8"]);
  await world.json("memory import ../windows.jsonl");
  expect(await world.json("memory list")).toMatchObject([{ content: "Use the café" }]);
});

test("a memory's time may have a space for its T, or an offset with no colon", async () => {
  const world = await createWorld();
  const times = ["2026-01-02 04:04:05+01:00", "2026-01-02T01:34:05-0130"];
  const lines = times.map((time) => JSON.stringify({ content: `Saved at ${time}`, created_at: time }));
  writeFiles(world.dir, { "times.jsonl": lines.join("\n") });
  await world.json("memory import ../times.jsonl");
  const saved = { created_at: "2026-01-02T03:04:05.000Z" };
  expect(await world.json("memory list")).toMatchObject([saved, saved]);
});

test("a config file may have comments, a trailing comma and capitals in its provider", async () => {
  const world = await createWorld({ env: { OPENAI_API_KEY: "dummy" } });
  writeFiles(world.dir, { "agent.json": '// Mine\n{ "provider": "GPT ", "model": "gpt-4o-mini", }' });
  const preflight = await world.json('agent preflight gpt "Summarize the tests in test/" --config ../agent.json');
  expect(preflight).toMatchObject({ provider: "gpt", model: "gpt-4o-mini" });
});
