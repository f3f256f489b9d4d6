import type { Env } from "./environment.ts";
import { secretlintRules } from "./fast/lazy.ts";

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

/** Tokens of a known shape that secretlint has no rule for. The secret is the last group. */
const SHAPES = [
  /\b(?:Bearer|Authorization"?: *"?(?:Basic|token)) +((?=[\w.~+/-]*[\dA-Z])[\w.~+/-]{16,}=*)/g,
  /\bhttps?:\/\/([\w.~%-]{16,})@/g,
  /(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})/g,
  /\b((?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{35}|[rs]k_(?:live|test)_[A-Za-z\d]{16,})(?![\w-])/g,
];
// These report a whole URL, of which only the password is secret.
const UNWANTED_RULES = /basicauth|database-connection-string|filter-comments/;
// Loading the rules takes some 10 ms, and nearly all text has no word that could be a token.
const LONG_WORD = /[A-Za-z\d+/]{16,}|[\w-]{24,}/g;

function tokensIn(text: string): string[] {
  const words = text.match(LONG_WORD);
  const known = SHAPES.flatMap((shape) => [...text.matchAll(shape)].map(([, token = ""]) => token));
  return words?.some((word) => /[\dA-Z]/.test(word)) ? [...known, ...foundBySecretlint(text)] : known;
}

function foundBySecretlint(content: string): string[] {
  const found: string[] = [];
  // Some rules give a range that starts at the secret's label, but each names the secret itself in its message.
  const context = {
    createTranslator: () => (_: string, values: Record<string, string>) => Object.values(values),
    report: ({ message }: { message: string[] }) => found.push(...message.filter((value) => value.length >= 16)),
  };
  for (const rule of secretlintRules()) {
    if (!UNWANTED_RULES.test(rule.meta.id)) rule.create(context, {}).file({ content, filePath: ".npmrc", ext: "" });
  }
  return found;
}
