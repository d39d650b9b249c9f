import * as z from "zod";
import type { Api } from "./api.js";
import { isHidden } from "./failures.js";

const branchSchema = z.object({ protected: z.boolean().default(true) });

/** GitLab and Gitea flag a protected branch alike. One that is missing or hidden counts as protected. */
export async function isFlaggedProtected(api: Api, branchPath: string): Promise<boolean> {
  const reply = await api.get(branchPath);
  return isHidden(reply) || api.parse(reply, branchSchema).protected;
}
