import { openProposalStates } from "../../../core/machines/proposal.js";
import { proposalName } from "../../../core/proposals.js";
import type { Signal } from "../../../core/signals.js";
import { readSettings } from "../../../runtime/settings.js";
import type { Scanner } from "../../worker/scanners/scanner.js";
import { eachOverlay } from "../overlays.js";
import { isOn, readGuards } from "./standing.js";

export const proposalScanner: Scanner = async (scan) => {
  const { context } = scan;
  const unfinished = await context.store.db
    .selectFrom("proposals")
    .select(["id", "origin", "scope", "state"])
    .where("state", "in", [...openProposalStates, "revert_pending"])
    .execute();
  const signals: Signal[] = [];
  const at = context.now();
  for (const { id, origin, scope, state } of unfinished) {
    const settings = await readSettings(context, scope || undefined);
    if (state === "revert_pending")
      signals.push({
        kind: "digest",
        text: `${proposalName({ origin, id })} was not kept: t3 directive status ${id}`,
      });
    else if (settings.loop_runner_enabled && isOn(origin, settings))
      signals.push({ kind: "proposals_due", origin, overlay: scope, at });
  }
  const toPropose = await eachOverlay(scan, async (overlay, settings) => {
    const isDue = isOn("experiment", settings) && (await readGuards(context, overlay)).every(({ passed }) => passed);
    return isDue ? [{ kind: "proposals_due", origin: "experiment", overlay, at }] : [];
  });
  return [...signals, ...toPropose];
};
