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

test("a config file may have comments, a trailing comma and capitals in its provider", async () => {
  const world = await createWorld({ env: { OPENAI_API_KEY: "dummy" } });
  writeFiles(world.dir, { "agent.json": '// Mine\n{ "provider": "GPT ", "model": "gpt-4o-mini", }' });
  const preflight = await world.json('agent preflight gpt "Summarize the tests in test/" --config ../agent.json');
  expect(preflight).toMatchObject({ provider: "gpt", model: "gpt-4o-mini" });
});
