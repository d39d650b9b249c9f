import type { Context } from "../../runtime/context.js";
import { currentPlace } from "../projects/overlays.js";
import { openProject, type Repo } from "../projects/project.js";
import { hostOf } from "./trust.js";

/** The current overlay's hosted repositories. Outside any overlay there are none. */
export async function forgesHere(context: Context): Promise<{ host: string; repo: Repo }[]> {
  const place = await currentPlace(context);
  const repos = place ? (await openProject(context, place.overlay)).repos : [];
  return repos.flatMap((repo) => (repo.hosting.kind === "hosted" ? { host: hostOf(repo.hosting.forge), repo } : []));
}
