// Desktop notifications. Each system's program gets a fixed script, and the text as data.
import { appendFileSync, mkdirSync, renameSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { oneLine } from "../run/text.ts";
import { type Env, tgpHome } from "./environment.ts";
import { type Ending, runProcess } from "./process.ts";

export interface Notice {
  kind: string;
  title: string;
  body: string;
  /** Opened by a click on Windows, and shown elsewhere. */
  url: string;
  /** What starts the server, where none answers at `url`. */
  command?: string;
}

export interface Delivery {
  ok: boolean;
  program: string;
  error?: string;
  log: string;
}

const TIMEOUT_MS = 10_000;
const LOG_BYTES = 1024 * 1024;

// Under PowerShell's own application id, so that nothing has to be written to the registry.
const TOAST = [
  "$ErrorActionPreference = 'Stop'",
  "$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]",
  "$xml = $manager::GetTemplateContent([Windows.UI.Notifications.ToastTemplateType]::ToastText02)",
  "$text = $xml.GetElementsByTagName('text')",
  "[void]$text.Item(0).AppendChild($xml.CreateTextNode($env:TGP_TOAST_TITLE))",
  "[void]$text.Item(1).AppendChild($xml.CreateTextNode($env:TGP_TOAST_BODY))",
  "if ($env:TGP_TOAST_URL) { $xml.DocumentElement.SetAttribute('activationType', 'protocol'); $xml.DocumentElement.SetAttribute('launch', $env:TGP_TOAST_URL) }",
  "$app = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe'",
  "$manager::CreateToastNotifier($app).Show([Windows.UI.Notifications.ToastNotification]::new($xml))",
].join("; ");

/** Shows a notice, waits for the system's answer, and logs it. */
export async function deliver(notice: Notice, env: Env): Promise<Delivery> {
  const { file, args, variables } = notifierFor(notice, process.platform);
  let said = "";
  const ending = await runProcess(
    { file, args },
    {
      // Windows looks for a program in the working folder first, which must not be a project's.
      cwd: dirname(process.execPath),
      env: { ...env, ...variables },
      timeoutMs: TIMEOUT_MS,
      signal: new AbortController().signal,
      onOutput: (bytes) => {
        said = (said + bytes).slice(0, 1000);
      },
    },
  );
  const fault = faultOf(ending);
  const error = fault && oneLine(`${file} ${fault}${said && `: ${said}`}`, 400);
  const log = join(tgpHome(env), "notify.log");
  record(log, `${notice.kind} ${error ? `failed (${error})` : "sent"}: ${notice.title}: ${notice.body}`);
  return { ok: !error, program: file, error, log };
}

export function notifierFor(
  { title, body: words, url, command }: Notice,
  platform: string,
): { file: string; args: string[]; variables?: Env } {
  const body = command ? `${words}\nStart the canvas: ${command}` : words;
  if (platform === "win32") {
    const variables = { TGP_TOAST_TITLE: title, TGP_TOAST_BODY: body, TGP_TOAST_URL: url };
    return { file: "powershell.exe", args: ["-NoProfile", "-NonInteractive", "-Command", TOAST], variables };
  }
  const text = `${body}\n${url}`.trimEnd();
  if (platform === "darwin") {
    const script = ["on run a", "display notification (item 3 of a) with title (item 2 of a)", "end run"];
    // The first operand ends the options, so that a title may start with a dash.
    return { file: "osascript", args: [...script.flatMap((line) => ["-e", line]), "tgp", title, text] };
  }
  // notify-send reads backslash escapes in the body, and the desktop reads markup there.
  const plain = text.replaceAll("\\", "\\\\").replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return { file: "notify-send", args: ["--app-name=tgp", "--", title, plain] };
}

function faultOf(ending: Ending): string | undefined {
  if (ending.how === "exited") return ending.code === 0 ? undefined : `ended with exit code ${ending.code}`;
  if (ending.how === "unstarted") {
    return ending.reason === "ENOENT" ? "was not found" : `did not start (${ending.reason})`;
  }
  return ending.how === "timed_out" ? `gave no answer in ${TIMEOUT_MS / 1000} s` : "was ended by a signal";
}

function record(log: string, line: string): void {
  try {
    mkdirSync(dirname(log), { recursive: true });
    if ((statSync(log, { throwIfNoEntry: false })?.size ?? 0) > LOG_BYTES) renameSync(log, `${log}.old`);
    appendFileSync(log, `${new Date().toISOString()} ${oneLine(line)}\n`);
  } catch {
    // The log itself cannot be written, so there is nowhere to report this.
  }
}
