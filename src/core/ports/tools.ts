export interface ToolCall {
  /** Chosen by the model, which may use it again. It proves nothing about the call. */
  id: string;
  name: string;
  /** The model's raw text, if that was not JSON. */
  input: unknown;
}

export interface ToolResult {
  /** A file's path and hash, when the model now knows that version of it. */
  seen?: [string, string] | undefined;
  output: string;
  failed: boolean;
}

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema of the input, always of type object. */
  schema: Record<string, unknown>;
}

/** `inspect` is a command that is known only to read. `shell` is any other. */
export type Effect = "read" | "inspect" | "write" | "shell";

/** What a call would do, worked out without doing any of it. */
export interface CallDescription {
  effect: Effect;
  /** After following links: relative to the root, or absolute if outside. Empty for `shell`, which may touch any. */
  paths: string[];
  /** It writes to git's metadata or to an agent's configuration. */
  protected: boolean;
  /** It reaches outside the root or into a hidden path. File tools refuse that even when it is allowed. */
  outside: boolean;
  /** The whole command or diff. It is the model's text, so make it inert before showing it. */
  preview: string;
  /** A hash of the tool, its arguments and the preview, to which an approval is bound. */
  fingerprint: string;
}

export interface PendingCall {
  call: ToolCall;
  description: CallDescription;
}
