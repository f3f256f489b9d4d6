import type { Env } from "./environment.ts";
import { tokensIn } from "./token-shapes.ts";

const SECRET_NAME =
  /TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)KEY|WEBHOOK|CONNECTION_?STRING|AUTHORIZATION|_PWD$|(^|_)(KEYS?|PASS|PW|PAT|AUTH|DSN|COOKIE|JWT|BEARER|SALT)(_|$)/i;
// These name where a secret is kept, or a setting, and their values are ordinary words and paths.
const NOT_A_SECRET = /^GIT_CONFIG_KEY_|_(FILE|PATH|DIR|SOCK)$/i;
const URL_PASSWORD = /(:\/\/[^\s/:@]{0,256}:)[^\s/]{1,512}@/g;
// A shorter value would mask ordinary words.
export const SHORTEST_SECRET = 6;

/** Masks URL passwords, tokens of known shapes, the values of secret-looking variables, and what `alsoIn` finds. */
export function masker(env: Env, alsoIn: (text: string) => string[] = () => []): (text: string) => string {
  const values = Object.keys(env)
    .filter((name) => SECRET_NAME.test(name))
    .map((name) => [name, env[name]?.trim() ?? ""] as const)
    .filter(([name, value]) => isSecretVariable(name, value))
    .map(([, value]) => value);
  return (text) =>
    [...new Set([...values, ...tokensIn(text), ...alsoIn(text)])]
      .sort((a, b) => b.length - a.length)
      .reduce((masked, secret) => masked.replaceAll(secret, "***"), text)
      .replace(URL_PASSWORD, "$1***@");
}

export function isSecretVariable(name: string, value: string): boolean {
  return value.length >= SHORTEST_SECRET && SECRET_NAME.test(name) && !NOT_A_SECRET.test(name);
}
