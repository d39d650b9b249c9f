import { isFinished, ticketName } from "../../core/machines/ticket.js";
import type { HostedForge } from "../../core/ports/forge.js";
import { refused } from "../../core/problems.js";
import { type IssueAddress, issueKey } from "../../core/remotes.js";
import { clip, count, oneLine } from "../../core/text.js";
import { ownText } from "../../core/ticket.js";
import { type Context, remark } from "../../runtime/context.js";
import { postedAt } from "../../store/claims.js";
import type { Ticket } from "../../store/schema.js";
import { addTicket, findTicketByKey, type NewTicket, readTicket, updateTicket } from "../../store/tickets.js";
import { isBridgedFromStranger } from "../notion/provenance.js";
import { repoAt } from "../projects/current-repo.js";
import { locateRepo } from "../projects/locate-repo.js";
import { overlayById, requirePlace } from "../projects/overlays.js";
import { openProject, type Project, type Repo } from "../projects/project.js";
import { resolveReference } from "./find.js";
import { readTicketFile } from "./markdown.js";

export interface Admitted {
  ticket: Ticket;
  project: Project;
}

/** Sees a ticket before it is stored, and throws to keep it out. */
export type Vet = (ticket: NewTicket, project: Project) => Promise<void>;

export const titleOf = (text: string) => clip(oneLine(text), 200) || "Untitled";

const withProject = async (context: Context, ticket: Ticket): Promise<Admitted> => ({
  ticket,
  project: await openProject(context, await overlayById(context, ticket.overlay)),
});

/** A trusted reply may quote a stranger, and the quotation then carries what they hid. */
async function asShown({ title, text, ...rest }: NewTicket): Promise<NewTicket> {
  const { withoutHiddenText, withoutInvisibles } = await import("../../core/hidden-text.js");
  const comments = text.comments.map(({ author, body }) => ({ author, body: withoutHiddenText(body) }));
  const shown = { ...text, body: withoutHiddenText(text.body), comments };
  return { ...rest, title: titleOf(withoutInvisibles(title)), text: shown };
}

/** An issue as it reads now. It leaves out t3's own posts, comments by people who cannot push, and what a stranger hid. */
export async function readIssueAsTicket(
  { store }: Context,
  { project, repo, forge }: { project: Project; repo: Repo; forge: HostedForge },
  address: IssueAddress,
) {
  const issue = await forge.readIssue(address.number);
  if (!issue.open) throw refused("issue_closed", `${issue.url} is closed.`, "Reopen it if it still needs doing.");
  const trusted = new Set<string>();
  for (const author of new Set([issue, ...issue.comments].map(({ author }) => author))) {
    if (await (await repo.hostedForge())?.canWrite(author)) trusted.add(author);
  }
  const isOurs = await postedAt(store, issue.url, "comment");
  const heard = issue.comments.filter(({ author }) => trusted.has(author));
  const comments = heard.filter((comment) => !isOurs(comment)).map(({ author, body }) => ({ author, body }));
  const isBridged = await isBridgedFromStranger(store, issue);
  const fromStranger = isBridged || !trusted.has(issue.author);
  const draft: NewTicket = {
    key: issueKey(address),
    overlay: project.overlay.id,
    repo: repo.name,
    issue: address.number,
    source: issue.url,
    title: titleOf(issue.title),
    text: { body: issue.body, author: isBridged ? "Its original author" : issue.author, fromStranger, comments },
  };
  return { draft: fromStranger ? await asShown(draft) : draft, dropped: issue.comments.length - heard.length };
}

async function admitIssue(context: Context, address: IssueAddress, vet: Vet): Promise<Admitted> {
  const known = await findTicketByKey(context.store, issueKey(address));
  if (known) return withProject(context, known);

  const { project, repo, forge } = await locateRepo(context, address.page);
  const { draft, dropped } = await readIssueAsTicket(context, { project, repo, forge }, address);
  await vet(draft, project);
  const ticket = await context.store.write((tx) => addTicket(tx, draft));
  if (dropped > 0)
    await remark(context, ticket.id, `Left out ${count(dropped, "comment")} by people who cannot push to ${repo.name}`);
  return { ticket, project };
}

async function admitFile(context: Context, path: string, vet: Vet): Promise<Admitted> {
  const { overlay, root } = await requirePlace(context);
  const project = await openProject(context, overlay);
  const repo = repoAt(project, root) ?? project.repos[0];
  const { title, body } = readTicketFile(path);
  const draft: NewTicket = {
    // The same file, given in an unrelated repository, is another ticket.
    key: `${path} in ${overlay.repos.map((config) => config.path).sort()[0]}`,
    overlay: overlay.id,
    repo: repo?.name ?? "",
    issue: null,
    source: path,
    title: titleOf(title),
    text: ownText(body),
  };

  const known = await findTicketByKey(context.store, draft.key);
  const edited = known && (known.title !== draft.title || known.text.body !== body);
  if (known && !(edited && isFinished(known.state))) {
    const name = ticketName(known.id);
    if (edited)
      context.audience.note(
        `${path} has changed, but ${name} keeps the text that it started with. To tell the agent more: t3 deliver ${name} --feedback TEXT`,
      );
    return known.overlay === overlay.id ? { ticket: known, project } : withProject(context, known);
  }

  await vet(draft, project);
  const ticket = await context.store.write(async (tx) => {
    // The file has been reused for new work, so the finished ticket gives up its claim to it.
    if (known) await updateTicket(tx, known.id, { key: `${known.key} as ${ticketName(known.id)}` });
    return addTicket(tx, draft);
  });
  return { ticket, project };
}

async function admitPage(context: Context, url: string, vet: Vet): Promise<Admitted> {
  const known = await findTicketByKey(context.store, url);
  if (known) return withProject(context, known);
  const { draft, project } = await (await import("../notion/ticket.js")).draftTicket(context, url);
  const titled = { ...draft, title: titleOf(draft.title) };
  await vet(titled, project);
  return { ticket: await context.store.write((tx) => addTicket(tx, titled)), project };
}

/** The ticket that somebody named, read from its source and stored if it is new. */
export async function admit(context: Context, typed: string, vet: Vet = async () => {}): Promise<Admitted> {
  const reference = await resolveReference(context, typed);
  if (reference.kind === "url") return admitIssue(context, reference, vet);
  if (reference.kind === "notion") return admitPage(context, reference.url, vet);
  if (reference.kind === "file") return admitFile(context, reference.path, vet);
  return withProject(context, await readTicket(context.store, reference.id));
}
