// The one secret that opens the API. It goes into no reply, no command line and no log.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TgpError } from "../../run/errors.ts";
import { block } from "../../system/clock.ts";
import { type Env, tgpHome } from "../../system/environment.ts";
import { errorCode, readIfThere } from "../../system/files.ts";

/** TGP_TOKEN, or the one in $TGP_HOME, which is made on first use. */
export function readToken(env: Env): string {
  const file = join(tgpHome(env), "token");
  const given = env.TGP_TOKEN?.trim();
  const token = given || keptToken(env, file);
  if (/^[\x21-\x7e]+$/.test(token)) return token;
  throw new TgpError(
    "CONFIG_INVALID",
    `${given ? "TGP_TOKEN" : file} cannot be a token: that is one word of ASCII letters, digits and signs.`,
    given ? "Set it to such a word, or unset it." : "Delete the file, and tgp makes a new one.",
  );
}

function keptToken(env: Env, file: string): string {
  mkdirSync(tgpHome(env), { recursive: true });
  try {
    writeFileSync(file, `${randomBytes(32).toString("base64url")}\n`, { flag: "wx", mode: 0o600 });
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
    restrict(file);
    // Another server may have made the file this instant, and be about to fill it.
    if (!readIfThere(file)) block(100);
  }
  return readIfThere(file)?.trim() ?? "";
}

function restrict(file: string): void {
  try {
    chmodSync(file, 0o600);
  } catch {
    // A secret mounted into a container is read-only.
  }
}

export function bearsToken(authorization: string | undefined, token: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(/^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1] ?? ""), digest(token));
}
