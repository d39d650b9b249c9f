import type { TableMaker } from "./maker.js";

export interface MachineTables {
  /** The locks that hold across machines. */
  locks: { name: string; machine: string; lease_until: number };
  /** The home folders of the machines' users. */
  homes: { path: string };
  /** A workspace that stayed on its machine when the ticket was taken from it. */
  leftovers: { ticket_id: number; machine: string; dir: string; holds: string };
}

// prettier-ignore
export async function createMachineTables(table: TableMaker): Promise<void> {
  await table("locks", { name: "text", machine: "text", lease_until: "bigint" }, { unique: ["name"] });
  await table("homes", { path: "text" }, { unique: ["path"] });
  await table("leftovers", { ticket_id: "ticket", machine: "text", dir: "text", holds: "text" });
}
