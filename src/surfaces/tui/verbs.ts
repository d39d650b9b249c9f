import { command as tui, type SessionFlags } from "../../commands/tui.js";
import { plainly } from "../../core/plainly.js";
import { badUsage } from "../../core/problems.js";
import { asksNothing, type Session, withdraw } from "./session.js";

/** What a verb can do, for the line that it is on. */
export interface Turn {
  session: Session;
  /** Runs one of the registry's commands and shows its result. `text` is the value of its last positional input. */
  run(this: void, name: string, text?: string, more?: object): Promise<void>;
  /** Changes the session's flags, unless a run could not start with them. */
  change(this: void, flags: Partial<SessionFlags>): Promise<void>;
  say(this: void, text: string): void;
}

export interface Verb {
  /** What follows it. */
  takes: string;
  about: string;
  /** For Tab: the words that may follow, a command line whose next word is of the same kind, or a path. */
  completes?: readonly string[] | `t3 ${string}` | "path";
  /** It decides where the agent works or what it may do, so a script must not run on after it has failed. */
  confines?: true;
  act(text: string, turn: Turn): Promise<void> | void;
}

const runs = (takes: string, about: string, name: string, completes?: Verb["completes"]): Verb => ({
  takes,
  about,
  ...(completes && { completes }),
  act: (text, { run }) => run(name, text),
});

function toggle(about: string, act: (isOn: boolean, turn: Turn) => Promise<void> | void): Verb {
  return {
    takes: "on|off",
    about,
    completes: ["on", "off"],
    act(text, turn) {
      if (text !== "on" && text !== "off") throw badUsage("bad_usage", `${text} is not a choice.`, "Say on or off.");
      return act(text === "on", turn);
    },
  };
}

/** Holds a typed value to the rule of the flag that it sets. */
function checked(flags: Partial<Record<keyof SessionFlags, unknown>>): Partial<SessionFlags> {
  const { error } = tui.input.safeParse(flags, { error: plainly });
  if (error) throw badUsage("bad_usage", `That value will not do: ${error.issues[0]?.message}.`, "help");
  return flags as Partial<SessionFlags>;
}

const orDefault = (text: string) => (text === "default" ? undefined : text);

const approvedIn = ({ flags }: Session) => flags.approve_call_id ?? [];

export const verbGroups: Record<string, Record<string, Verb>> = {
  Runs: {
    ask: {
      takes: "[--clarify] TASK",
      about: "Have the agent do a task; --clarify refuses a vague one",
      completes: ["--clarify"],
      act(text, { run }) {
        const task = text.replace(/^--clarify(\s+|$)/, "");
        return run("agent run", task, { clarify: task !== text });
      },
    },
    clarify: runs("TASK", "Score a task for ambiguity", "clarify"),
    preflight: runs("TASK", "Say what a run would start with", "agent preflight"),
    route: runs("TASK", "Say which model a task would get", "model route"),
    runs: runs("", "List the runs here", "agent runs"),
    show: runs("RUN", "Show a run and its transcript", "agent show", "t3 agent show"),
    status: runs("RUN", "Say how a run stands, with its last heartbeat", "agent status", "t3 agent show"),
    resume: runs("RUN", "Continue a run that waits, failed or was stopped", "agent resume", "t3 agent show"),
    undo: runs("RUN", "Restore the files that a run edited", "agent undo", "t3 agent show"),
  },

  Permissions: {
    permission: {
      takes: "MODE",
      about: "Choose what the agent may do; Tab lists the modes",
      completes: "t3 tui --permission-mode",
      confines: true,
      act: (mode, { change }) => change({ ...checked({ permission_mode: mode }), allow_destructive: false }),
    },
    destructive: {
      ...toggle("Let edits and commands run without asking", (isOn, { change, session }) => {
        const mode = !isOn && asksNothing(session) ? "prompt" : session.terms.permission_mode;
        return change({ permission_mode: mode, allow_destructive: isOn });
      }),
      confines: true,
    },
    approve: {
      takes: "CALL_ID",
      about: "Approve the next call that has this id",
      act(id, { session, say }) {
        session.flags.approve_call_id = [...new Set([...approvedIn(session), id])];
        say(`The next call with the id ${id} is approved.`);
      },
    },
    unapprove: {
      takes: "CALL_ID",
      about: "Take that back",
      act(id, { session, say }) {
        if (!approvedIn(session).includes(id)) throw badUsage("bad_usage", `${id} is not approved.`, "approvals");
        withdraw(session, id);
        say(`${id} is no longer approved.`);
      },
    },
    approvals: {
      takes: "",
      about: "List the ids that are approved and not yet used",
      act: (_, { session, say }) => say(approvedIn(session).join("\n") || "No call is approved."),
    },
  },

  Settings: {
    provider: {
      takes: "NAME",
      about: "Choose the provider, with its default model",
      completes: "t3 tui --provider",
      act: (provider, { change, session: { flags } }) =>
        change({ provider, model: provider === flags.provider ? flags.model : undefined }),
    },
    model: {
      takes: "NAME|default",
      about: "Choose the model, which then wins over routing",
      completes: ["default"],
      act: (model, { change }) => change({ model: orDefault(model) }),
    },
    "route-model": toggle("Choose the model by the kind of task", (isOn, { change }) => change({ route_model: isOn })),
    root: {
      takes: "FOLDER",
      about: "Choose where the agent works",
      completes: "path",
      confines: true,
      act: (root, { change }) => change({ root }),
    },
    subagent: toggle("Let the model hand tasks to subagents", (isOn, { change }) => change({ subagent: isOn })),
    heartbeat: {
      takes: "SECONDS",
      about: "Log a heartbeat this often during a run; 0 for none",
      act: (seconds, { change }) => change(checked({ heartbeat: Number(seconds) })),
    },
    progress: toggle("Show the reply and each tool call as they come", (isOn, { session, say }) => {
      session.progress = isOn;
      say(`Progress is ${isOn ? "on" : "off"}.`);
    }),
    doctor: {
      takes: "",
      about: "Check the provider and the graph engine",
      async act(_, { run }) {
        await run("doctor model");
        await run("doctor graphqlite");
      },
    },
  },

  Memory: {
    "memory add": runs("TEXT", "Save a note for the agent to recall", "memory add"),
    "memory list": runs("", "List the newest memories", "memory list"),
    "memory search": runs("WORDS", "Find memories", "memory search"),
    "memory show": runs("ID", "Show a memory", "memory show", "t3 memory show"),
  },

  Graph: {
    query: runs("CYPHER", "Query your tickets and runs, or the file in use", "graph query"),
    smoke: runs("", "Write a node and read it back", "graph smoke"),
    use: {
      takes: "FILE|default",
      about: "Choose a graph file",
      completes: "path",
      act: (file, { change }) => change({ database: orDefault(file) }),
    },
  },
};
