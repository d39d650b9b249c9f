import type { HostedForge, HostedPull } from "../../core/ports/forge.js";
import { badUsage } from "../../core/problems.js";
import { parsePullUrl, parseShortReference, repoPage, withoutCredential } from "../../core/remotes.js";
import { clip } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Ticket } from "../../store/schema.js";
import type { NewTicket } from "../../store/tickets.js";
import { currentRepo } from "../projects/current-repo.js";
import { locateRepo } from "../projects/locate-repo.js";
import type { Project, Repo } from "../projects/project.js";
import { titleOf } from "../tickets/intake.js";

export interface LocatedPull {
  project: Project;
  repo: Repo;
  forge: HostedForge;
  pull: HostedPull;
  /** One spelling of its address. */
  key: string;
}

async function addressOf(context: Context, typed: string): Promise<{ repo: string; number: number } | undefined> {
  const short = parseShortReference(typed, "#!");
  if (short?.repo) return { ...short, repo: short.repo };
  const hosting = short && (await currentRepo(context))?.hosting;
  if (short && hosting?.kind === "hosted") return { ...short, repo: repoPage(hosting.forge) };
  const url = parsePullUrl(typed);
  return url && { repo: url.page, number: url.number };
}

/** Reads a pull request by its URL, as `REPO#12`, or by its number in the current repository. */
export async function locatePull(context: Context, typed: string): Promise<LocatedPull> {
  const address = await addressOf(context, typed);
  if (!address) {
    throw badUsage(
      "bad_pull_request",
      `${clip(withoutCredential(typed), 200)} is not a pull request on a forge.`,
      "Give its URL, or its number from inside a clone of its repository.",
    );
  }
  const { page, ...found } = await locateRepo(context, address.repo);
  return { ...found, pull: await found.forge.readPull(address.number), key: `${page}!${address.number}` };
}

/** The ticket that opened or adopted a pull request. */
export function ticketOfPull({ store: { db } }: Context, url: string): Promise<Ticket | undefined> {
  const owners = db.selectFrom("pull_requests").select("ticket_id").where("url", "=", url);
  return db.selectFrom("tickets").selectAll().where("id", "in", owners).orderBy("id", "desc").executeTakeFirst();
}

/** A pull request's own words as a ticket's text. */
export async function ticketFromPull({ project, repo, forge, pull }: LocatedPull, key: string): Promise<NewTicket> {
  const text = {
    body: pull.body,
    author: pull.author,
    fromStranger: !(await forge.canWrite(pull.author)),
    comments: [],
  };
  return {
    key,
    overlay: project.overlay.id,
    repo: repo.name,
    issue: null,
    source: pull.url,
    title: titleOf(pull.title),
    text,
  };
}
