export type PoolName = "writing" | "merging" | "chores" | "loops";

/** Steps that run an agent or the project's code take a writing slot. The rest are quick, and must not queue behind those. */
// prettier-ignore
export const poolOfKind = {
  triage: "writing", scope: "writing", start: "writing", plan: "writing", code: "writing", test: "writing",
  review: "writing", ship: "writing", retro: "writing", review_pull: "writing", answer: "writing", job: "writing",
  proposals: "writing",
  clear: "merging", merge: "merging", cleanup: "merging",
  reply: "chores", post_review: "chores", notion_write: "chores", notion_row: "chores", adopt: "chores",
  admit: "chores", post: "chores", sync: "chores", requeue: "chores", tidy: "chores", housekeep: "chores", backup: "chores",
  rescue: "chores", loop: "loops",
} as const satisfies Record<string, PoolName>;

const pools = new Map<string, PoolName>(Object.entries(poolOfKind));

export const poolOf = (kind: string): PoolName => pools.get(kind) ?? "chores";

export const kindsIn = (pool: PoolName): string[] => [...pools.keys()].filter((kind) => poolOf(kind) === pool);
