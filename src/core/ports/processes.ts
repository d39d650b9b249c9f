export type Environment = Readonly<Record<string, string | undefined>>;

export interface Launch {
  program: string;
  args: readonly string[];
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Environment;
  input?: string | undefined;
  timeoutMs?: number | undefined;
  signal?: AbortSignal | undefined;
  /** Receives each line of output as it arrives. */
  onLine?: ((line: string, stream: "stdout" | "stderr") => void) | undefined;
}

export interface Exit {
  /** 128 plus the signal's number when a signal ended the program, as a shell reports it. */
  code: number;
  stdout: string;
  stderr: string;
  /** The end of both streams, in the order that they arrived. */
  log: string;
  timedOut: boolean;
}

/** Both ways of running resolve on any exit code, and reject with the signal's reason when aborted. */
export interface Processes {
  /** Runs a short, trusted program and keeps all of its output. */
  capture(launch: Launch): Promise<Exit>;
  /**
   * Runs a program that may be slow, noisy or careless. All that it started ends with it, and with t3, even when
   * t3 is killed. Only the end of its output is kept.
   */
  supervise(launch: Launch): Promise<Exit>;
  /** Starts a program that outlives t3, in a process group of its own, and returns its identity. */
  detach(launch: Pick<Launch, "program" | "args" | "cwd" | "env">, logFile: string): Promise<string>;
  /** Ends a detached program's group, and whatever else has the variable `mark`. False if something would not end. */
  stopTree(identity: string | null, mark: string): Promise<boolean>;
  /** Runs a program on this process's own terminal, and gives its exit code. */
  attach(launch: Pick<Launch, "program" | "args" | "cwd" | "env" | "signal">): Promise<number>;
  /** The path of a program on the environment's PATH. */
  find(program: string, env: Environment): string | undefined;
  /** This process's identity. Unlike a bare process id, it is not reused. */
  self(): string;
  isAlive(identity: string): boolean;
  /** Asks that one process to end in good order. */
  interrupt(identity: string): void;
}
