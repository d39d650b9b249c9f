import { existsSync } from "node:fs";
import { join } from "node:path";
import { pickVariables } from "../../core/environment.js";
import type { Environment } from "../../core/ports/processes.js";

const caches = {
  XDG_CACHE_HOME: "xdg",
  npm_config_cache: "npm",
  // pnpm before version 11 reads its store from npm's variables, which npm warns about, or else from PNPM_HOME.
  PNPM_HOME: "pnpm",
  pnpm_config_store_dir: "pnpm/store",
  YARN_CACHE_FOLDER: "yarn",
  YARN_GLOBAL_FOLDER: "yarn-global",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  CARGO_HOME: "cargo",
  GOPATH: "go",
  GOMODCACHE: "go/pkg/mod",
  GOCACHE: "go-build",
  GRADLE_USER_HOME: "gradle",
};

/** Points package managers at one writable folder, since they fail when their usual one is read-only. */
export const cacheVariables = (cacheDir: string): Environment => ({
  ...Object.fromEntries(Object.entries(caches).map(([name, folder]) => [name, join(cacheDir, folder)])),
  // With a new cache, npm would look for its own update during any command.
  npm_config_update_notifier: "false",
});

const browsers = { PLAYWRIGHT_BROWSERS_PATH: "ms-playwright", CYPRESS_CACHE_FOLDER: "Cypress" };

/** Browsers that the user has installed lie in their own cache, where moving the cache would lose them. */
export function browserVariables(userEnv: Environment): Environment {
  const cache = userEnv.XDG_CACHE_HOME || join(userEnv.HOME ?? "/", ".cache");
  const paths = Object.entries(browsers).map(([name, folder]) => [name, userEnv[name] || join(cache, folder)] as const);
  return Object.fromEntries(paths.filter(([, path]) => existsSync(path)));
}

export const isProxyVariable = (name: string): boolean => /^(https?|all|no)_proxy$/i.test(name);

export const certificateVariables = (env: Environment): Environment =>
  pickVariables(env, (name) => /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|\w+_CA_BUNDLE|GIT_SSL_CAINFO)$/.test(name));
