import { createMaintainerTables, maintainerJsonColumns, type MaintainerTables } from "./maintainer.js";
import type { TableMaker } from "./maker.js";
import { createPostTables, type PostTables } from "./posts.js";

// The tables that one feature has to itself. Those that everything shares are in ../schema.ts.

export type FeatureTables = MaintainerTables & PostTables;

export const featureJsonColumns = [...maintainerJsonColumns];

export async function createFeatureTables(table: TableMaker): Promise<void> {
  for (const create of [createMaintainerTables, createPostTables]) await create(table);
}
