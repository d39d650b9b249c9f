import { expect, test } from "vitest";
import { breakage, fix, wholeDelivery } from "../support/world.js";
import { createLab } from "./lab.js";

test("the figures come from what deliveries leave on the ledger", async () => {
  const lab = await createLab();
  expect(await lab.json("stats")).toMatchObject({ all: { merged: 0, cost_usd: null }, by_runner: [] });
  const paid = (reply, cost_usd) => ({ ...reply, result: { summary: "Changed it.", cost_usd } });
  lab.agent.reply({ ...wholeDelivery, code: [paid(breakage, 1), paid(fix, 0.5)] });
  const { waiting } = await lab.json("deliver ../ticket.md", 4);
  expect((await lab.json("stats")).all.merged).toBe(0);
  lab.passDays(1);
  await lab.json(`approvals approve ${waiting.id}`);
  await lab.json("deliver T1");
  const figures = { merged: 1, lead_time_seconds: 86_400, first_pass_rate: 0, rework_rounds: 1, cost_usd: 1.5 };
  expect((await lab.json("stats")).by_runner).toEqual([{ name: lab.agent.runner, cancelled: 0, ...figures }]);
});

test("they are split by runner and model, and narrowed by time and overlay", async () => {
  const lab = await createLab();
  await lab.seed([{}, { rounds: 3, cost: 6 }, { state: "ignored" }, { state: "coded" }, { overlay: "other" }]);
  await lab.store.db.updateTable("runs").set({ runner: "codex", model: "gpt" }).where("ticket_id", "=", 5).execute();
  expect(await lab.transcript("stats")).toMatchInlineSnapshot(`
    "$ t3 stats
    Since <time>

    RUNNER  MERGED  CANCELLED  LEAD TIME  FIRST-PASS RATE  REWORK ROUNDS  COST
    claude  2       1          60 s       50%              1.00           $3.50
    codex   1       0          60 s       100%             0.00           $1.00
    all     3       1          60 s       67%              0.67           $2.67

    MODEL    MERGED  CANCELLED  LEAD TIME  FIRST-PASS RATE  REWORK ROUNDS  COST
    unknown  2       1          60 s       50%              1.00           $3.50
    gpt      1       0          60 s       100%             0.00           $1.00"
  `);
  expect((await lab.json("shop stats")).all).toMatchObject({ merged: 2, cancelled: 1 });
  lab.passDays(31);
  expect((await lab.json("stats")).all.merged).toBe(0);
  expect((await lab.json("stats --since 5w")).all.merged).toBe(3);
});
