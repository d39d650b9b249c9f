import { inBacklog } from "../../core/maintainer.js";
import type { IssueSummary } from "../../core/ports/forge.js";
import { count } from "../../core/text.js";
import { issueKey } from "../../core/remotes.js";
import type { Context } from "../../runtime/context.js";
import type { Reader, Transaction } from "../../store/store.js";
import {
  forgetSighting,
  listMaintained,
  listSightings,
  saveMaintained,
  saveSighting,
  type Sighting,
} from "../../store/triages.js";
import { titleOf } from "../tickets/intake.js";
import type { Maintained } from "./repos.js";

// What the maintainer remembers of the issues that it has not taken.

const NAMED_IN_A_MESSAGE = 10;

export type Seeing = Omit<Sighting, "at">;

export const identify = (page: string, { number, title }: IssueSummary) => ({
  key: issueKey({ page, number }),
  page,
  issue: number,
  title: titleOf(title),
});

export async function withoutTickets({ db }: Reader, page: string, open: readonly IssueSummary[]) {
  const rows = await db.selectFrom("tickets").select("key").where("key", "like", `${page}#%`).execute();
  const taken = new Set(rows.map(({ key }) => key));
  return open.filter(({ number }) => !taken.has(issueKey({ page, number })));
}

const backlogOf = (page: string, open: readonly IssueSummary[]): Seeing[] =>
  open.map((issue) => ({ ...identify(page, issue), ...inBacklog, labels_at_start: issue.labels }));

const hasStarted = async (reader: Reader, page: string) =>
  (await listMaintained(reader)).some((row) => row.page === page);

/** Before the first poll, all that is open is about to become the backlog. */
export const readSightings = async (reader: Reader, page: string, open: readonly IssueSummary[]): Promise<Seeing[]> =>
  (await hasStarted(reader, page)) ? listSightings(reader, page) : backlogOf(page, open);

/** Notes which issues were open when the maintainer started on a repository, once. They are its backlog. */
export const markStart = ({ store }: Context, { page, repo, project }: Maintained, open: readonly IssueSummary[]) =>
  store.write(async (tx) => {
    if (!(await hasStarted(tx, page))) {
      const backlog = await withoutTickets(tx, page, open);
      for (const sighting of backlogOf(page, backlog)) await saveSighting(tx, { ...sighting, at: tx.now });
      const message = `The maintainer has started on ${page}, with a backlog of ${count(backlog.length, "issue")}`;
      await tx.log({ kind: "maintainer.started", message });
    }
    await saveMaintained(tx, { path: repo.config.path, overlay: project.overlay.id, page });
  });

/** One event for each reason, however many issues it holds for. */
async function logSkips(tx: Transaction, page: string, news: readonly Seeing[]): Promise<void> {
  for (const reason of new Set(news.map((sighting) => sighting.reason))) {
    const issues = news.filter((sighting) => sighting.reason === reason).map(({ issue }) => issue);
    const named = issues.length > NAMED_IN_A_MESSAGE ? count(issues.length, "issue") : `#${issues.join(", #")}`;
    await tx.log({
      kind: "maintainer.skipped",
      message: `Passed over ${named} of ${page}: ${reason}`,
      data: { page, issues },
    });
  }
}

/** Replaces a repository's sightings with those of a poll. Only what is news is written. */
export const recordSightings = ({ store }: Context, page: string, current: readonly Seeing[]): Promise<void> =>
  store.write(async (tx) => {
    const earlier = new Map((await listSightings(tx, page)).map((sighting) => [sighting.key, sighting]));
    const news = current.filter(({ key, reason }) => earlier.get(key)?.reason !== reason);
    for (const sighting of news) await saveSighting(tx, { ...sighting, at: tx.now });
    await logSkips(tx, page, news);

    for (const { key } of current) earlier.delete(key);
    for (const gone of earlier.values()) {
      if (!gone.labels_at_start) await forgetSighting(tx, gone.key);
      else if (gone.code !== "closed") await saveSighting(tx, { ...gone, code: "closed", reason: "it is closed" });
    }
  });
