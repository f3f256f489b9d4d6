import type { Env } from "./environment.ts";

const SECRET_NAME = /TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|(^|_)(KEY|PASS|PAT|AUTH|DSN|COOKIE)(_|$)/i;
// These name where a secret is kept, or a setting, and their values are ordinary words and paths.
const NOT_A_SECRET = /^GIT_CONFIG_KEY_|_(FILE|PATH|DIR|SOCK)$/i;
const URL_PASSWORD = /(:\/\/[^\s/:@]{0,256}:)[^\s/]{1,512}@/g;
// A shorter value would mask ordinary words.
const SHORTEST_SECRET = 6;

/** Masks URL passwords and the values of secret-looking environment variables. */
export function masker(env: Env): (text: string) => string {
  const secrets = Object.keys(env)
    .filter((name) => SECRET_NAME.test(name) && !NOT_A_SECRET.test(name))
    .map((name) => env[name]?.trim() ?? "")
    .filter((value) => value.length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length);
  return (text) =>
    secrets.reduce((masked, secret) => masked.replaceAll(secret, "***"), text).replace(URL_PASSWORD, "$1***@");
}
