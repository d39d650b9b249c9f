import type * as z from "zod";

export interface Setting<T> {
  /** Most commands check no setting, and building every schema would cost them several milliseconds. */
  schema(this: void): z.ZodType<T>;
  fallback: T;
  about: string;
  /** The only values that an agent's environment may give it. Without this, an agent may give any. */
  fromAgents?: readonly T[];
}

export const setting = <T>(
  schema: () => z.ZodType<T>,
  fallback: NoInfer<T>,
  about: string,
  fromAgents?: NoInfer<T>[],
): Setting<T> => ({ schema, fallback, about, fromAgents });
