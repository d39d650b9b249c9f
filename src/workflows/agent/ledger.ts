import type { Account, Limit } from "../../core/budget.js";
import type { Context } from "../../runtime/context.js";
import type { Settings } from "../../runtime/settings.js";
import { closeDeadRuns, type NewRun, startRun } from "../../store/runs.js";
import { holdAccount } from "../../store/spending.js";
import type { Transaction } from "../../store/store.js";
import { readAllowance, type SharedTokens } from "../deliver/allowance.js";

const UNKNOWN_RESET_MS = 15 * 60_000;
const SHORTEST_HOLD_MS = 1000;

export interface Begun {
  run: number;
  usd: number;
  tokens: SharedTokens | undefined;
}

/** Puts a run on the ledger, if the caps leave room for it. Every run starts here. Call it inside a transaction. */
export async function beginRun(
  { adapters }: Context,
  tx: Transaction,
  settings: Settings,
  account: Account,
  run: Omit<NewRun, "account" | "lane" | "budget_usd" | "process">,
): Promise<Begun | { limit: Limit }> {
  const processes = await adapters.processes();
  await closeDeadRuns(tx, (process) => processes.isAlive(process));
  const allowance = await readAllowance(tx, run.ticket_id, account, settings, tx.now);
  if ("limit" in allowance) return allowance;
  const paying = { account: account.id, lane: account.lane, budget_usd: allowance.usd };
  return { ...allowance, run: await startRun(tx, { ...run, ...paying, process: processes.self() }) };
}

export const holdUntilReset = (tx: Transaction, { id }: Account, resetsAt: number | undefined): Promise<void> =>
  holdAccount(tx, id, Math.max(resetsAt ?? tx.now + UNKNOWN_RESET_MS, tx.now + SHORTEST_HOLD_MS));
