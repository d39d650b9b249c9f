import { ok } from "node:assert";
import { storeTickets } from "./stage.js";

const tab = (line, word) => (stage) => ok(stage.t3(["completion", "suggest", "--", line]).includes(`${word}\t`));

export const terminalRows = [
  { name: "Tab on a command", target: 3.5, run: tab("t3 del", "deliver") },
  { name: "Tab on a flag", target: 3.5, run: tab("t3 deliver T1 --un", "--until") },
  ...[10_000, 100_000].map((total) => ({
    name: `Tab on a ticket, ${total.toLocaleString("en")} stored`,
    target: 3.5,
    prepare: (stage) => storeTickets(stage, total),
    run: tab("t3 ticket show T1234", "T1234"),
  })),
  { name: "completion script", target: 3.5, run: ({ t3 }) => ok(t3(["completion", "bash"]).includes("complete")) },
  // It loads the built-in agent, so it has the target of an agent run.
  { name: "tui, one piped line", target: 10, run: ({ t3 }) => ok(t3(["tui"], { input: "runs" }).includes("No runs")) },
];
