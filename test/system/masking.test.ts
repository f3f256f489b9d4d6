import { expect, test } from "vitest";
import { masker } from "../../src/system/masking.ts";

test("the values of secret-looking variables are masked, the longest first", () => {
  const mask = masker({
    GITHUB_TOKEN: "ghp_abcdef",
    npm_config_password: "ghp_abcdef_longer",
    AWS_SECRET_ACCESS_KEY: "a+b/c=$&d",
  });
  expect(mask("ghp_abcdef, ghp_abcdef_longer and a+b/c=$&d")).toBe("***, *** and ***");
});

test("ordinary variables, short values and paths to secrets are left alone", () => {
  const env = {
    PATH: "/usr/bin",
    GIT_AUTHOR_NAME: "Someone",
    KEYBOARD: "dvorak",
    USE_TOKEN: "true",
    SSH_AUTH_SOCK: "/run/agent",
  };
  const text = Object.values(env).join(" ");
  expect(masker(env)(text)).toBe(text);
});

test.each([
  ["https://me:hunter2@example.com/a@b", "https://me:***@example.com/a@b"],
  ["postgres://me:p@ss@db:5432/x", "postgres://me:***@db:5432/x"],
  ["http://localhost:8787/r/x and me@example.com", "http://localhost:8787/r/x and me@example.com"],
])("%s", (text, masked) => {
  expect(masker({})(text)).toBe(masked);
});
