import { createDreamTables, type DreamTables } from "./dreams.js";
import { createExperimentTables, experimentJsonColumns, type ExperimentTables } from "./experiments.js";
import { createGraphTables, type GraphTables } from "./graph.js";
import { createMaintainerTables, maintainerJsonColumns, type MaintainerTables } from "./maintainer.js";
import type { TableMaker } from "./maker.js";
import { createNotionTables, notionJsonColumns, type NotionTables } from "./notion.js";
import { createPluginTables, type PluginTables } from "./plugin.js";
import { createPostTables, type PostTables } from "./posts.js";
import { createPromptTables, type PromptTables } from "./prompts.js";
import { createSlackTables, type SlackTables } from "./slack.js";

// The tables that one feature has to itself. Those that everything shares are in ../schema.ts.

export type FeatureTables = GraphTables &
  DreamTables &
  ExperimentTables &
  MaintainerTables &
  NotionTables &
  PluginTables &
  PostTables &
  PromptTables &
  SlackTables;

export const featureJsonColumns = [...experimentJsonColumns, ...maintainerJsonColumns, ...notionJsonColumns];

export async function createFeatureTables(table: TableMaker): Promise<void> {
  for (const create of [
    createDreamTables,
    createExperimentTables,
    createGraphTables,
    createMaintainerTables,
    createNotionTables,
    createPluginTables,
    createPostTables,
    createPromptTables,
    createSlackTables,
  ])
    await create(table);
}
