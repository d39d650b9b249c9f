import { badUsage } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { currentPlace } from "./overlays.js";
import { openProject, type Project, type Repo } from "./project.js";

export const repoAt = ({ repos }: Project, root: string | undefined): Repo | undefined =>
  repos.find(({ config }) => config.path === root) ?? (repos.length === 1 ? repos[0] : undefined);

/** The repository that the caller is in, or the named overlay's only one. Undefined outside any. */
export async function currentRepo(context: Context): Promise<Repo | undefined> {
  const place = await currentPlace(context);
  if (!place) return undefined;
  const repo = repoAt(await openProject(context, place.overlay), place.root);
  if (repo) return repo;
  const message = `${place.overlay.name} has several repositories, so a number alone is ambiguous.`;
  throw badUsage("ambiguous_ticket", message, "Name the repository too, as in REPO#12, or run this inside it.");
}
