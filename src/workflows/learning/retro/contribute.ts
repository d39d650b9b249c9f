import { hash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { SkillChange } from "../../../core/learning/suggestion.js";
import type { Overlay } from "../../../core/overlay.js";
import { badUsage, refused, type Waiting } from "../../../core/problems.js";
import type { Context } from "../../../runtime/context.js";
import { readSettings } from "../../../runtime/settings.js";
import { withLock } from "../../../store/locks.js";
import { expandPath, isFile, readTextFile } from "../../files.js";
import { leaksInPush } from "../../leaks/commits.js";
import { leaksInText, refuseLeaks } from "../../leaks/gates.js";
import type { Repo } from "../../projects/project.js";
import { locateCheckout, pushBranch } from "../../publish/push-branch.js";
import { SKILL_CHANGED, skillFileOf, withParagraph } from "./skills.js";
import { findUpstream, refuseDivergence } from "./upstream.js";

export interface Contribution {
  branch: string;
  diff: string;
  /** The pull request's. Null until it has been opened. */
  url: string | null;
  waiting: Waiting | null;
}

const CONTRIBUTED = "skill.contributed";
const TITLE = "Add to the skills what use has taught";

const recorded = z.object({ overlay: z.string(), skill: z.string(), text: z.string(), general: z.boolean() });

const pathOf = ({ skill }: SkillChange) => `plugin/skills/${skill}/SKILL.md`;

/** The general changes that a person approved for this overlay, and has not since deleted from its skill. */
async function unsentChanges(context: Context, overlay: Overlay, repo: Repo, base: string): Promise<SkillChange[]> {
  const events = await context.store.db
    .selectFrom("events")
    .select(["kind", "data"])
    .where("kind", "in", [SKILL_CHANGED, CONTRIBUTED])
    .orderBy("id")
    .execute();
  const unsent = new Map<string, SkillChange>();
  for (const { kind, data } of events) {
    const change = recorded.parse(data);
    if (change.overlay !== overlay.id || !change.general) continue;
    const file = skillFileOf(context, overlay, change.skill);
    if (!isFile(file) || !readTextFile(file).includes(change.text)) continue;
    const skill = await repo.git.readFile(base, pathOf(change));
    if (kind === CONTRIBUTED) unsent.delete(`${change.skill} ${change.text}`);
    else if (skill && !skill.includes(change.text)) unsent.set(`${change.skill} ${change.text}`, change);
  }
  return [...unsent.values()];
}

/** In a scratch worktree, so that the user's checkout stays as it is. */
async function commitChanges(context: Context, repo: Repo, base: string, changes: SkillChange[]): Promise<string> {
  const path = join(context.home, "contribution");
  try {
    const gitDirectory = await repo.exclusively(() =>
      repo.git.removeWorktree(path).then(() => repo.git.addReadingWorktree(path, base)),
    );
    const paths = [...new Set(changes.map(pathOf))];
    for (const file of paths) {
      const texts = changes.filter((change) => pathOf(change) === file).map(({ text }) => text);
      writeFileSync(join(path, file), texts.reduce(withParagraph, await repo.git.readFile(base, file)));
    }
    return await repo.worktree(path, gitDirectory).draft(paths, TITLE);
  } finally {
    await repo.git.removeWorktree(path);
  }
}

async function cloneOf(context: Context, overlay: Overlay): Promise<Context> {
  const { contribute, contribute_repo } = await readSettings(context, overlay.id);
  if (!contribute)
    throw refused("contribute_off", `Skill changes stay in ${overlay.name}.`, "t3 config set contribute true");
  if (!contribute_repo)
    throw badUsage("no_repository", "t3 knows of no clone of teatree.", "t3 config set contribute_repo PATH");
  // Whatever the settings say, this push waits for a person.
  const env = { ...context.env, T3_MODE: "interactive" };
  return { ...context, env, cwd: expandPath(contribute_repo, "/", context.userHome), overlay: undefined };
}

async function prepareAndSend(source: Context, overlay: Overlay, previewOnly: boolean) {
  const context = await cloneOf(source, overlay);
  const { repo } = await locateCheckout(context);
  const base = await repo.base();
  const changes = await unsentChanges(context, overlay, repo, base.sha);
  if (changes.length === 0) return undefined;
  await refuseDivergence(repo, base);

  // Seen from teatree, the overlay is a foreign one whose names may not appear. Its own banned terms count as well.
  const words = changes.map(({ text }) => text).join("\n");
  const strictly = { ...context, env: { ...context.env, T3_PRIVACY: "strict" } };
  for (const to of [repo.overlay, overlay])
    refuseLeaks(await leaksInText(strictly, { overlay: to, isElsewhere: true }, "A skill change", words));

  // Named by the changes alone, so that a base which has moved since an interrupted attempt makes no second pull request.
  const branch = `t3/skills-${hash("sha1", JSON.stringify(changes.map(({ skill, text }) => [skill, text]))).slice(0, 8)}`;
  const earlier = await repo.git.resolve(`refs/heads/${branch}`);
  const sha = earlier ?? (await commitChanges(context, repo, base.sha, changes));
  refuseLeaks(await leaksInPush(context, repo, { remote: repo.hosting.remote ?? "", sha, branch }));
  const diff = await repo.git.diff((await repo.git.mergeBase(base.sha, sha)) ?? base.sha, sha);
  const contribution: Contribution = { branch, diff, url: null, waiting: null };
  if (previewOnly) return contribution;

  const upstream = await findUpstream(context, repo);
  if (!earlier) await repo.git.createRef(`refs/heads/${branch}`, sha);
  const pull = { title: TITLE, body: "Paragraphs that retros added to these skills, and that hold for any project." };
  const { waiting } = await pushBranch(context, {
    branch,
    handOff: {
      detail: `A pull request is then opened in ${upstream.name}:\n\n${pull.title}\n\n${pull.body}`,
      async announce(worker, permit) {
        const wanted = { ...pull, branch, base: base.name };
        contribution.url = await upstream.openPull(worker, permit, `contribute ${branch}`, wanted);
        const message = `A skill change went upstream on ${branch}`;
        await worker.store.write(async (tx) => {
          for (const change of changes) await tx.log({ kind: CONTRIBUTED, message, data: { ...change } });
        });
      },
    },
  });
  return { ...contribution, waiting };
}

/** Undefined when there is nothing to send. */
export const contribute = (context: Context, overlay: Overlay, previewOnly: boolean) =>
  withLock(context, "contribute", (): Promise<Contribution | undefined> =>
    prepareAndSend(context, overlay, previewOnly),
  );
