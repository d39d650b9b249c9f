import { strictEqual } from "node:assert";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sampleMemories } from "../test/learning/sample-memories.js";

function storeMemories({ env, t3 }) {
  const file = join(env.HOME, "memories.jsonl");
  const lines = sampleMemories(10_000).memories.map((memory) => JSON.stringify(memory));
  writeFileSync(file, lines.join("\n"));
  t3(["memory", "import", file]);
}

export const learningRows = [
  {
    // A dry run plans the whole pass and checks it, but keeps nothing, so every run has the same work.
    name: "dream pass, 10,000 memories with 1,000 duplicates",
    target: 60,
    pairs: 5,
    prepare: storeMemories,
    run: ({ t3 }) => strictEqual(JSON.parse(t3(["dream", "run", "--dry-run", "--json"])).merged.length, 1000),
  },
];
