import { badUsage } from "../../core/problems.js";
import { repoPage } from "../../core/remotes.js";
import type { Context } from "../../runtime/context.js";
import { currentPlace, findOverlays, onlyOverlay } from "./overlays.js";
import { openProject, type Project } from "./project.js";

const repoCalled = ({ repos }: Project, called: string) =>
  repos.find(
    ({ name, hosting }) =>
      hosting.kind === "hosted" &&
      [repoPage(hosting.forge), hosting.forge.repo, name].some((own) => own.toLowerCase() === called.toLowerCase()),
  );

/**
 * Finds a repository by its page, its `owner/name` or its name in an overlay. Only a configured repository's forge is
 * ever contacted, so a pasted URL cannot send a token anywhere.
 */
export async function locateRepo(context: Context, called: string) {
  const here = (await currentPlace(context))?.overlay;
  let project = here && (await openProject(context, here));
  if (!context.overlay && !(project && repoCalled(project, called))) {
    const found = await findOverlays(context, async (overlay) =>
      Boolean(repoCalled(await openProject(context, overlay), called)),
    );
    const overlay = onlyOverlay(found, called);
    project = overlay && (await openProject(context, overlay));
  }
  const repo = project && repoCalled(project, called);
  const forge = await repo?.hostedForge();
  if (project && repo?.hosting.kind === "hosted" && forge)
    return { project, repo, forge, page: repoPage(repo.hosting.forge) };
  throw badUsage(
    "unknown_repository",
    `No repository ${here ? `of ${here.name}` : "that t3 knows"} has ${called} as its remote.`,
    "Run this inside a clone of that repository, or register an overlay that has it with t3 overlay add.",
  );
}
