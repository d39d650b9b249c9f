import * as z from "zod";
import { type Api, route } from "../api.js";
import { type Reply, reasonOf } from "../failures.js";

const protectedChecksSchema = z.object({
  enforcement_level: z.string().optional(),
  contexts: z.array(z.string()),
  checks: z.array(z.object({ context: z.string(), app_id: z.number().nullable() })).default([]),
});

const branchSchema = z.object({
  protection: z.object({ required_status_checks: protectedChecksSchema.optional() }).optional(),
});

const ruleCheckSchema = z.object({ context: z.string(), integration_id: z.number().nullish() });
const rulesSchema = z.array(
  z.object({
    type: z.string(),
    parameters: z.object({ required_status_checks: z.array(ruleCheckSchema).optional() }).optional(),
  }),
);

export interface Requirement {
  name: string;
  /** The app that must report it. Any will do when this is missing or -1. */
  app?: number | null | undefined;
}

/** Older servers have no rulesets, and neither have private repositories on the free plan. */
const hasNoRulesets = (reply: Reply) =>
  reply.status === 404 || (reply.status === 403 && /upgrade to github/i.test(reasonOf(reply)));

export const readRules = (api: Api, branch: string) =>
  api.list(route`/rules/branches/${branch}`, rulesSchema, {}, hasNoRulesets);

/** Branch protection and rulesets can each require checks. Reading them this way needs no administrator. */
export async function readRequirements(api: Api, base: string): Promise<Requirement[]> {
  const branch = await api.read(route`/branches/${base}`, branchSchema);
  const rules = await readRules(api, base);
  const listed = branch.protection?.required_status_checks;
  const enforced = listed?.enforcement_level === "off" ? undefined : listed;
  return [
    ...(enforced?.contexts ?? []).map((name) => ({ name })),
    ...(enforced?.checks ?? []).map(({ context, app_id }) => ({ name: context, app: app_id })),
    ...rules
      .flatMap((rule) => rule.parameters?.required_status_checks ?? [])
      .map(({ context, integration_id }) => ({ name: context, app: integration_id })),
  ];
}
