import { hostname } from "node:os";
import { expect, test } from "vitest";
import { assertOwnSite } from "../../src/server/http/guard.ts";

test.each([
  ["127.0.0.1", "LOCALHOST:8787", true],
  ["127.0.0.1", "[::1]:8787", true],
  ["127.0.0.1", "localhost:8788", false],
  ["127.0.0.1", "192.0.2.7:8787", false],
  ["127.0.0.1", "other.example@localhost:8787", false],
  ["127.0.0.1", undefined, false],
  ["0.0.0.0", "192.0.2.7:9000", true],
  ["0.0.0.0", `${hostname()}:8787`, true],
  ["0.0.0.0", "other.example:8787", false],
  ["box.example", "box.example:8787", true],
])("a server on %s, called as %s, answers: %s", (bound, host, answers) => {
  const call = () =>
    assertOwnSite({ headers: { host } }, { host: bound, port: 8787, publicUrl: undefined, token: "t" });
  if (answers) expect(call).not.toThrow();
  else expect(call).toThrow("does not answer to that host name");
});
