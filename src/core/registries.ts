import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "./ports/processes.js";

const publicRegistries = [
  "registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com jsr.io npm.jsr.io nodejs.org",
  "pypi.org files.pythonhosted.org",
  "crates.io index.crates.io static.crates.io",
  "proxy.golang.org sum.golang.org",
  "rubygems.org index.rubygems.org",
  "repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org",
  "api.nuget.org repo.packagist.org repo.hex.pm builds.hex.pm pub.dev",
].flatMap((line) => line.split(" "));

const mirrorVariable =
  /^(npm_config_registry|yarn_(npm_registry_server|registry)|pip_(extra_)?index_url|uv_(default_index|(extra_)?index(_url)?)|goproxy)$/i;

/** A setting that names a registry, with the indented lines on which pip lets a list go on. */
const mirrorSetting =
  /^[ \t]*"?(?:(?:@[\w.-]+:)?registry|npmRegistryServer|(?:extra[-_])?index(?:[-_]url)?|url)"?[ \t=:].*(?:\n[ \t]+"?https?:.*)*/gm;

const readText = (path: string) => readFile(path, "utf8").catch(() => "");

const withoutCredentials = (text: string) => text.replace(/(https?:\/\/)[^\s/]*@/g, "$1");

const hostsIn = (text: string): string[] =>
  (withoutCredentials(text).match(/https?:\/\/[\w.:[\]-]+(?=[/\s"',|]|$)/g) ?? []).flatMap(
    (address) => URL.parse(address)?.host ?? [],
  );

const userNpmrc = (userHome: string, env: Environment) =>
  env.npm_config_userconfig || env.NPM_CONFIG_USERCONFIG || join(userHome, ".npmrc");

/** The user's variables that choose a mirror, without the credentials in them. */
export const mirrorVariables = (env: Environment): Environment =>
  Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value && mirrorVariable.test(name) ? [[name, withoutCredentials(value)]] : [],
    ),
  );

/** The user's `.npmrc` is hidden for its tokens. These lines of it say only where packages come from. */
export async function npmMirrorSettings(userHome: string, env: Environment): Promise<string> {
  const lines = (await readText(userNpmrc(userHome, env))).match(/^[ \t]*((@[\w.-]+:)?registry|cafile)[ \t]*=.*/gm);
  return withoutCredentials(lines?.join("\n") ?? "");
}

/**
 * The hosts that installing a project's dependencies needs: the public registries, and the mirrors that the user or
 * the project has configured. `checkouts` are the user's own, since an agent can edit the files in a worktree.
 */
export async function registryHosts(userHome: string, env: Environment, checkouts: readonly string[]) {
  const config = env.XDG_CONFIG_HOME || join(userHome, ".config");
  const inProject = [".npmrc", ".yarnrc", ".yarnrc.yml", "pip.conf", "uv.toml", ".cargo/config.toml"];
  const files = [
    userNpmrc(userHome, env),
    ...[".yarnrc", ".yarnrc.yml", ".pip/pip.conf"].map((name) => join(userHome, name)),
    ...["pip/pip.conf", "uv/uv.toml"].map((name) => join(config, name)),
    env.PIP_CONFIG_FILE || "/etc/pip.conf",
    join(env.CARGO_HOME || join(userHome, ".cargo"), "config.toml"),
    ...checkouts.flatMap((checkout) => inProject.map((name) => join(checkout, name))),
  ];
  const settings = (await Promise.all(files.map(readText))).flatMap((text) => text.match(mirrorSetting) ?? []);
  const mirrors = hostsIn([...settings, ...Object.values(mirrorVariables(env))].join("\n"));
  return [...new Set([...publicRegistries, ...mirrors])];
}

/** Programs go to loopback without asking a proxy, so an allowed host there is bridged. Low ports cannot be. */
export const loopbackPorts = (hosts: readonly string[]) =>
  hosts
    .flatMap((host) => /^(?:localhost|127\.0\.0\.1|\[::1\]):(\d+)$/.exec(host)?.[1] ?? [])
    .map(Number)
    .filter((port) => port >= 1024);
