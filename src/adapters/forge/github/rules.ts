import * as z from "zod";
import type { MergeMethod } from "../../../core/ports/forge.js";
import { type Api, route } from "../api.js";
import { isHidden, type Reply, reasonOf } from "../failures.js";

const protectedChecksSchema = z.object({
  enforcement_level: z.string().optional(),
  contexts: z.array(z.string()),
  checks: z.array(z.object({ context: z.string(), app_id: z.number().nullable() })).default([]),
});

const branchSchema = z.object({
  protected: z.boolean().default(true),
  protection: z
    .object({ enabled: z.boolean().optional(), required_status_checks: protectedChecksSchema.optional() })
    .optional(),
});

const ruleCheckSchema = z.object({ context: z.string(), integration_id: z.number().nullish() });
const rulesSchema = z.array(
  z.object({
    type: z.string(),
    ruleset_id: z.number().optional(),
    parameters: z
      .object({
        required_status_checks: z.array(ruleCheckSchema).optional(),
        allowed_merge_methods: z.array(z.string()).optional(),
      })
      .optional(),
  }),
);

type Rule = z.infer<typeof rulesSchema>[number];

/** Rules under which a branch takes no plain push. */
const gates = /^(update|pull_request|merge_queue|required_(status_checks|deployments)|workflows|code_scanning)$/;

/** GitHub gives the rules that a branch would have, whether or not it exists. */
const ANY_BRANCH = "t3-any-branch";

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

export const allowsMethod = ({ type, parameters }: Rule, method: MergeMethod): boolean =>
  type === "required_linear_history"
    ? method !== "merge"
    : (parameters?.allowed_merge_methods?.includes(method) ?? true);

/**
 * GitHub flags a branch as protected under any ruleset, even one that only asks for signed commits everywhere. Here a
 * ruleset counts if it gates pushes, or singles the branch out to keep its history.
 */
export async function isProtected(api: Api, branch: string): Promise<boolean> {
  const reply = await api.get(route`/branches/${branch}`);
  if (isHidden(reply)) return true;
  const { protected: isFlagged, protection } = api.parse(reply, branchSchema);
  const rules = await readRules(api, branch);
  if (rules.length === 0) return isFlagged;
  if ((protection?.enabled ?? isFlagged) || rules.some(({ type }) => gates.test(type))) return true;
  const universal = new Set((await readRules(api, ANY_BRANCH)).map(({ ruleset_id }) => ruleset_id));
  return rules.some(({ type, ruleset_id }) => /^(deletion|non_fast_forward)$/.test(type) && !universal.has(ruleset_id));
}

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
