import { spawn } from "node:child_process";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Env, tgpHome, without } from "../../system/environment.ts";
import { writeWhole } from "../../system/files.ts";
import { systemProgram } from "../../system/programs.ts";

// An opener that fails does so at once. One that goes on is the browser itself.
const LAUNCH_MS = 1000;

export function linkWithToken(url: string, token: string): string {
  return `${url}#token=${encodeURIComponent(token)}`;
}

/** Other users can read a command line, so the browser is given a private file that leads to the link. */
export function openBrowser(link: string, env: Env): Promise<boolean> {
  const file = resolve(join(tgpHome(env), "open.html"));
  const target = link.replace(/[&"'<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  const head = `<meta charset="utf-8"><meta http-equiv="refresh" content="0; url=${target}"><title>tgp</title>`;
  writeWhole(file, `<!doctype html>${head}<a href="${target}">Open the canvas</a>\n`, 0o600);

  const [program, ...args] = opener(env);
  const options = { env: without(env, ["TGP_TOKEN"]), detached: true, stdio: "ignore" } as const;
  const child = spawn(program, [...args, pathToFileURL(file).href], options);
  child.unref();
  return new Promise((settle) => {
    const timer = setTimeout(() => settle(true), LAUNCH_MS);
    const ended = (outcome: unknown): void => {
      clearTimeout(timer);
      settle(outcome === 0);
    };
    child.once("error", ended).once("exit", ended);
  });
}

function opener(env: Env): [string, ...string[]] {
  if (env.BROWSER) return [env.BROWSER];
  if (process.platform === "win32") return [systemProgram("rundll32"), "url.dll,FileProtocolHandler"];
  return [process.platform === "darwin" ? "open" : "xdg-open"];
}
