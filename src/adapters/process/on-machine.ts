import { isElsewhere, onMachine } from "../../core/machine-names.js";
import type { Processes } from "../../core/ports/processes.js";

/** For a shared store. Another machine's process is never signalled, and counts as alive until that machine says not. */
export const processesOn = (machine: string, local: Processes): Processes => ({
  ...local,
  self: () => onMachine(local.self(), machine),
  detach: async (launch, log) => onMachine(await local.detach(launch, log), machine),
  isAlive: (identity) => isElsewhere(identity, machine) || local.isAlive(identity),
  stopTree: async (identity, mark) => !isElsewhere(identity ?? "", machine) && local.stopTree(identity, mark),
  interrupt(identity) {
    if (!isElsewhere(identity, machine)) local.interrupt(identity);
  },
});
