import type { AdoptChore, SuggestionOf } from "../../core/learning/suggestion.js";
import { ticketName } from "../../core/machines/ticket.js";
import type { Issue } from "../../core/ports/forge.js";
import { refused } from "../../core/problems.js";
import { repoPage } from "../../core/remotes.js";
import { fenced } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { writeOutside } from "../../runtime/outside-writes.js";
import type { Parked } from "../../runtime/scheduler.js";
import { readSettings } from "../../runtime/settings.js";
import { addTicket } from "../../store/tickets.js";
import { leaksInText, refuseLeaks } from "../leaks/gates.js";
import { SUGGESTED_NOTICE } from "../notion/provenance.js";
import { forgeComment, forgeIssue, issueText, locateOnForge } from "../posts/forge-posts.js";
import { type Poster, publishAs } from "../posts/publish.js";
import { overlayById } from "../projects/overlays.js";
import { openProject, repoNamed } from "../projects/project.js";
import { harmless } from "../publish/pull-text.js";
import { titleOf } from "../tickets/intake.js";

// What suggestions do to tickets and issues.

/** A stranger's words go in a code block, under a notice that keeps the issue a stranger's when it is delivered. */
export const suggestTicket = (repo: string, title: string, body: string, fromStranger: boolean) =>
  ({
    kind: "ticket",
    repo,
    title: harmless(titleOf(title)),
    body: fromStranger ? `${SUGGESTED_NOTICE}\n\n${fenced(body)}` : harmless(body),
  }) as const;

/** A person who has approved the suggestion has read these very words, and is not asked about them again. */
async function posterOf(context: Context, { overlay, approval, subject }: AdoptChore): Promise<Poster> {
  const settings = await readSettings(context, overlay);
  return {
    context,
    project: { overlay: await overlayById(context, overlay) },
    settings: approval ? { ...settings, mode: "auto", on_behalf_post_mode: "immediate" } : settings,
    occasion: subject,
  };
}

/** An issue where there is a forge, and otherwise a ticket in the store. Neither is started. */
export async function fileTicket(
  context: Context,
  chore: AdoptChore,
  { repo: name, title, body }: SuggestionOf<"ticket">,
): Promise<string | Parked> {
  const { overlay, subject, fromStranger } = chore;
  const repo = repoNamed(await openProject(context, await overlayById(context, overlay)), name);
  const forge = await repo.hostedForge();
  if (forge && repo.hosting.kind === "hosted") {
    const destination = forgeIssue(context, repo, forge, repoPage(repo.hosting.forge));
    const claim = await publishAs(await posterOf(context, chore), destination, issueText({ title, body }));
    return "waiting" in claim ? claim : `Filed ${claim.ref}`;
  }
  const text = { body, author: fromStranger ? "Its source" : null, fromStranger, comments: [] };
  const draft = { key: subject, overlay, repo: name, issue: null, source: subject, title, text };
  const added = ticketName((await context.store.write((tx) => addTicket(tx, draft))).id);
  return `Filed ${added}, which t3 deliver ${added} starts`;
}

async function locateIssue(context: Context, url: string) {
  const { place } = (await locateOnForge(context, url)) ?? {};
  if (!place) throw refused("not_an_issue", `${url} is not the address of an issue.`, "Change it by hand.");
  const read = () => place.forge.readIssue(place.target.number);
  return { place, read, isOpen: (await read()).open };
}

/** It closes last, so that an issue never goes before its ideas and the reason have been posted. */
export async function changeIssue(
  context: Context,
  chore: AdoptChore,
  { url, comment, addLabels, removeLabel, close, into }: SuggestionOf<"issue">,
): Promise<string> {
  const { place, read, isOpen } = await locateIssue(context, url);
  if (!isOpen) return `${url} is closed already`;
  const { forge, repo, target } = place;
  const words = [comment, ...addLabels, into?.comment].join("\n");
  refuseLeaks(await leaksInText(context, { overlay: repo.overlay, repo }, "The suggestion", words));

  const poster = await posterOf(context, chore);
  if (into) {
    const host = await locateIssue(context, into.url);
    if (!host.isOpen)
      throw refused("issue_closed", `${into.url} has been closed, so ${url} was left open.`, "Fold it by hand.");
    await publishAs(poster, forgeComment(context.store, host.place), into.comment);
  }
  if (comment) await publishAs(poster, forgeComment(context.store, place), comment);

  const has = ({ labels }: Issue, name: string) => labels.some((label) => label.toLowerCase() === name.toLowerCase());
  const isDone = (issue: Issue) =>
    addLabels.every((name) => has(issue, name)) && !(removeLabel && has(issue, removeLabel)) && !(close && issue.open);
  await writeOutside(
    context,
    { ticket: chore.ticket, approval: chore.approval },
    {
      key: chore.subject,
      description: `${close ? "Close" : "Label"} ${url}`,
      isRepeatable: true,
      async act() {
        await forge.addLabels(target, addLabels);
        if (removeLabel) await forge.removeLabel(target, removeLabel);
        if (close) await forge.closeIssue(target.number);
      },
      readBack: async () => isDone(await read()) || undefined,
    },
  );
  return `${close ? "Closed" : "Updated"} ${url}`;
}
