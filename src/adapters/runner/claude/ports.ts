/**
 * Shell lines that make the host's loopback ports work inside Claude Code's sandbox on Linux, for any protocol. Each
 * command there has a network of its own, in which a tunnel to the sandbox's proxy stands in for each port.
 */
export const portTunnels = (ports: readonly number[]): string => `(
  proxy=\${HTTP_PROXY#http://}
  for port in ${ports.join(" ")}; do
    socat -t 60 "TCP-LISTEN:$port,bind=127.0.0.1,fork,reuseaddr" \\
      "PROXY:127.0.0.1:127.0.0.1:$port,proxyport=\${proxy##*:},proxyauth=\${proxy%@*}" &
    until grep -q ":$(printf %04X "$port") 00000000:0000 0A" /proc/net/tcp || ! kill -0 $!; do sleep 0.01; done
  done
) </dev/null >/dev/null 2>&1
`;
