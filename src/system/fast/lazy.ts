// Modules that are loaded on first use. Most calls need none of them, and each adds to the start-up.

export function picomatch(): typeof import("picomatch") {
  return require("picomatch");
}

/** As much of a rule as is used here. */
interface SecretlintRule {
  meta: { id: string };
  create: (context: object, options: object) => { file: (source: object) => void };
}

export function secretlintRules(): SecretlintRule[] {
  return require("@secretlint/secretlint-rule-preset-recommend").rules;
}
