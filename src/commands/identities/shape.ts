import * as z from "zod";
import type { Layout } from "../../runtime/command.js";

export const loginInput = z
  .string()
  .trim()
  .regex(/^@?[\w.[\]-]{1,255}$/, "use a login on the forge")
  .describe("A login on the forge");
export const hostInput = z
  .string()
  .transform((host) => host.replace(/^https?:\/\/|\/.*$/g, ""))
  .optional();

export const identitiesShape = z.array(
  z.object({ login: z.string(), host: z.string().describe("The forge's host, or * for every forge") }),
);

export const renderIdentities =
  (verb: string) =>
  (identities: z.output<typeof identitiesShape>, { table }: Layout): string =>
    table(identities.map(({ login, host }) => [verb, login, host === "*" ? "on every forge" : `on ${host}`])) ||
    "No identities. t3 identities seed adds yours.";
