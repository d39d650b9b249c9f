import { clip, fenced, oneLine } from "../text.js";

export interface SkillChange {
  skill: string;
  text: string;
  /** It holds for any project, and so may go upstream. */
  general: boolean;
}

/** Something that a retro, a dream or a job would have t3 do. A lesson's `repo` is a scope's, and a ticket's is a name. */
export type Suggestion =
  | { kind: "lesson"; repo: string; content: string; tags: string[] }
  | ({ kind: "skill" } & SkillChange)
  | { kind: "ticket"; repo: string; title: string; body: string }
  | {
      kind: "issue";
      url: string;
      title: string;
      comment: string;
      addLabels: string[];
      removeLabel?: string | undefined;
      close: boolean;
      /** The issue that takes this one's ideas, and the comment that carries them there. */
      into?: { url: string; comment: string } | undefined;
    };

export type SuggestionOf<Kind> = Extract<Suggestion, { kind: Kind }>;

/** The task that waits for a suggestion's approval, if it needs one, and then carries it out. */
export interface AdoptChore {
  kind: "adopt";
  overlay: string;
  ticket: number | null;
  /** Names the suggestion, so that it is made once. */
  subject: string;
  approval: number | undefined;
  fromStranger: boolean;
  suggestion: Suggestion;
}

const gist = (text: string) => `"${clip(oneLine(text), 70)}"`;

function describeIssueChange({ url, title, comment, addLabels, removeLabel, close, into }: SuggestionOf<"issue">) {
  const steps = [
    into && `Comment on ${into.url}:\n${fenced(into.comment)}`,
    comment && `Comment on ${url}:\n${fenced(comment)}`,
    addLabels.length > 0 && `Add the labels: ${addLabels.join(", ")}`,
    removeLabel && `Remove the label: ${removeLabel}`,
    close && "Close it.",
  ];
  const verb = into ? "Fold" : close ? "Close" : "Update";
  return { summary: `${verb} ${url} ${gist(title)}`, detail: steps.filter(Boolean).join("\n\n") };
}

/** `detail` holds every word that would be saved or sent. */
export function describeSuggestion(suggestion: Suggestion): { summary: string; detail: string } {
  switch (suggestion.kind) {
    case "lesson":
      return { summary: `Remember ${gist(suggestion.content)}`, detail: suggestion.content };
    case "skill":
      return { summary: `Add to the ${suggestion.skill} skill: ${gist(suggestion.text)}`, detail: suggestion.text };
    case "ticket": {
      const { repo, title, body } = suggestion;
      return { summary: `File a ticket in ${repo}: ${gist(title)}`, detail: `${title}\n\n${body}` };
    }
    case "issue":
      return describeIssueChange(suggestion);
  }
}
