import type { HostedForge, HostedPull } from "../../core/ports/forge.js";
import { badUsage } from "../../core/problems.js";
import { parsePullUrl, repoPage, withoutCredential } from "../../core/remotes.js";
import { clip } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import type { Ticket } from "../../store/schema.js";
import type { NewTicket } from "../../store/tickets.js";
import { currentRepo } from "../projects/current-repo.js";
import type { Project, Repo } from "../projects/project.js";
import { locateRepo, titleOf } from "../tickets/intake.js";

export interface LocatedPull {
  project: Project;
  repo: Repo;
  forge: HostedForge;
  pull: HostedPull;
  /** One spelling of its address. */
  key: string;
}

/** Reads a pull request by its URL, or by its number in the current repository. */
export async function locatePull(context: Context, typed: string): Promise<LocatedPull> {
  const number = Number(/^[#!]?([1-9]\d{0,9})$/.exec(typed.trim())?.[1]);
  const hosting = number ? (await currentRepo(context))?.hosting : undefined;
  const address = hosting?.kind === "hosted" ? { page: repoPage(hosting.forge), number } : parsePullUrl(typed);
  if (!address) {
    throw badUsage(
      "bad_pull_request",
      `${clip(withoutCredential(typed), 200)} is not a pull request on a forge.`,
      "Give its URL, or its number from inside a clone of its repository.",
    );
  }
  const found = await locateRepo(context, address);
  return { ...found, pull: await found.forge.readPull(address.number), key: `${address.page}!${address.number}` };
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
