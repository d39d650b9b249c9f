import { BlockList, isIP } from "node:net";
import { networkInterfaces } from "node:os";

/** Whether one of the patterns, each `name`, `*.name` or either with `:port`, covers the destination. */
export const isListed = (patterns, { hostname, port }) =>
  patterns.some((pattern) => {
    const [, name, onlyPort] = /^(.*?)(?::(\d+))?$/s.exec(pattern.toLowerCase());
    if (onlyPort && Number(onlyPort) !== port) return false;
    return name.startsWith("*.") ? hostname.endsWith(name.slice(1)) : hostname === name;
  });

export const isListedExactly = (patterns, { hostname, port }) =>
  patterns.some((pattern) => pattern.toLowerCase() === `${hostname}:${port}`);

/** In NO_PROXY, a name stands for those under it too. */
export function skipsProxy(noProxy, destination) {
  const names = noProxy.split(/[\s,]+/).map((name) => name.replace(/^\*?\./, ""));
  return names.includes("*") || isListed([...names, ...names.map((name) => `*.${name}`)], destination);
}

const familyOf = (address) => `ipv${isIP(address)}`;

/** This machine, and the link on which a cloud hands out its credentials. */
export function isLocal(address) {
  const local = new BlockList();
  for (const range of ["127.0.0.0/8", "0.0.0.0/8", "169.254.0.0/16", "::/127", "fe80::/10"]) {
    const [start, bits] = range.split("/");
    local.addSubnet(start, Number(bits), familyOf(start));
  }
  for (const own of Object.values(networkInterfaces()).flat()) local.addAddress(own.address, familyOf(own.address));
  return local.check(address, familyOf(address));
}
