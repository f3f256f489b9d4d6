// GitHub's API. The token goes to the address that it was given for, and to no other.
import * as z from "zod/mini";
import { TgpError } from "../run/errors.ts";
import { oneLine } from "../run/text.ts";
import { sleep } from "../system/clock.ts";

const TRIES = 3;
const ANSWER_MS = 30_000;
// A job's minutes are paid for, so a limit that lifts later than this is reported and not waited out.
const LONGEST_WAIT_MS = 90_000;
const MOST_PAGES = 50;

/** What to tell the caller: how to try again, and how to get access. */
export interface Advice {
  again: string;
  denied: string;
}

const IN_VERIFY_JOB: Advice = {
  again: "Run the job again",
  denied: 'Give the job the permission "pull-requests: read", and its own token: tgp init --ci github',
};

const complaints = z.object({
  message: z.optional(z.string()),
  errors: z.catch(z.array(z.object({ message: z.optional(z.string()) })), []),
});

export class GithubApi {
  constructor(
    /** The repository's address in the API: <api>/repos/<owner>/<name>. */
    private readonly address: string,
    private readonly token: string,
    private readonly signal?: AbortSignal,
    private readonly advice = IN_VERIFY_JOB,
  ) {}

  /** Undefined where GitHub knows no such thing. */
  async one<Value>(path: string, schema: z.ZodMiniType<Value>): Promise<Value | undefined> {
    const response = await this.request(`${this.address}/${path}`);
    return response.status === 404 ? undefined : this.read(response, path, schema);
  }

  /** Every page of a list, or of the one under `key`. Part of one is of no use, since a later entry may undo an earlier one. */
  async all<Value>(path: string, schema: z.ZodMiniType<Value>, key?: string): Promise<Value[]> {
    const list = z.array(schema);
    const unwrapped = z.pipe(
      z.record(z.string(), z.unknown()),
      z.transform((page): unknown => page[key ?? ""]),
    );
    const entries: Value[] = [];
    let url = `${this.address}/${path}${path.includes("?") ? "&" : "?"}per_page=100`;
    for (let page = 1; page <= MOST_PAGES; page++) {
      const response = await this.request(url);
      entries.push(...(await this.read<Value[]>(response, path, key ? z.pipe(unwrapped, list) : list)));
      const next = /<([^>]+)>;\s*rel="next"/.exec(response.headers.get("link") ?? "")?.[1];
      if (next === undefined) return entries;
      if (!next.startsWith(`${new URL(this.address).origin}/`))
        throw this.failure(path, "its next page is on another host");
      url = next;
    }
    throw this.failure(path, `it has more than ${MOST_PAGES} pages`, "Open a new pull request for the same branch.");
  }

  async send<Value>(
    method: "POST" | "PATCH",
    path: string,
    body: object,
    schema: z.ZodMiniType<Value>,
  ): Promise<Value> {
    return this.read(await this.request(`${this.address}/${path}`, method, body), path, schema);
  }

  /** For what only the GraphQL API can do. It answers 200 also when it refuses. */
  async mutate(name: string, input: object): Promise<void> {
    const type = `${name.replace(/^./, (first) => first.toUpperCase())}Input`;
    const query = `mutation($input: ${type}!) { ${name}(input: $input) { clientMutationId } }`;
    const url = this.address.replace(/(\/v3)?\/repos\/[^/]+\/[^/]+$/, "/graphql");
    const { errors } = await this.read(
      await this.request(url, "POST", { query, variables: { input } }),
      name,
      complaints,
    );
    if (errors.length > 0) throw this.failure(name, oneLine(errors[0]?.message ?? "", 200), this.advice.denied);
  }

  /** The end of a download, or undefined where there is none. Fetch drops the token at a redirect to another host. */
  async tail(path: string, characters: number): Promise<string | undefined> {
    const response = await this.request(`${this.address}/${path}`);
    if (!response.ok || !response.body) return undefined;
    let text = "";
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
      text += chunk;
      if (text.length > 2 * characters) text = text.slice(-characters);
    }
    return text.slice(-characters);
  }

  private async request(url: string, method = "GET", content?: object): Promise<Response> {
    const headers = {
      accept: "application/vnd.github+json",
      authorization: `Bearer ${this.token}`,
      "user-agent": "tgp",
      "x-github-api-version": "2022-11-28",
      ...(content && { "content-type": "application/json" }),
    };
    const body = content && JSON.stringify(content);
    for (let attempt = 1; ; attempt++) {
      const signal = AbortSignal.any([AbortSignal.timeout(ANSWER_MS), ...(this.signal ? [this.signal] : [])]);
      const response = await fetch(url, { method, headers, body, signal }).catch(() => undefined);
      const limited = response && (await rateLimitMs(response));
      if (response && limited === undefined && response.status < 500) return response;
      const wait = limited ?? attempt * 500;
      if (attempt < TRIES && wait <= LONGEST_WAIT_MS && !this.signal?.aborted) {
        await sleep(wait);
        continue;
      }
      const path = new URL(url).pathname;
      if (limited === undefined)
        throw this.failure(path, response ? `it answered ${response.status}` : "it did not answer");
      throw this.failure(
        path,
        "the rate limit is used up",
        `${this.advice.again} in ${Math.ceil(wait / 60_000) || 1} min.`,
      );
    }
  }

  private async read<Value>(response: Response, path: string, schema: z.ZodMiniType<Value>): Promise<Value> {
    const body: unknown = await response.json().catch(() => undefined);
    if (!response.ok) {
      const { message = response.statusText, errors = [] } = complaints.safeParse(body).data ?? {};
      const said = [message, ...errors.flatMap((error) => error.message ?? [])].join(": ");
      throw this.failure(path, `it answered ${response.status}, ${oneLine(said, 300)}`, this.advice.denied);
    }
    const { data } = schema.safeParse(body);
    if (data === undefined) throw this.failure(path, "its answer is not in the documented form");
    return data;
  }

  private failure(path: string, why: string, hint = `${this.advice.again}.`): TgpError {
    return new TgpError("REMOTE_FAILED", `GitHub could not be asked for ${path}: ${why}.`, hint);
  }
}

/** How long GitHub asks to be left alone. Undefined if this answer is not about a rate limit. */
async function rateLimitMs(response: Response): Promise<number | undefined> {
  const { status, headers } = response;
  if (status !== 403 && status !== 429) return undefined;
  const seconds = (name: string): number => Number(headers.get(name) ?? Number.NaN) * 1000;
  if (seconds("retry-after") >= 0) return seconds("retry-after");
  if (headers.get("x-ratelimit-remaining") === "0" && seconds("x-ratelimit-reset") > 0) {
    return Math.max(0, seconds("x-ratelimit-reset") - Date.now());
  }
  return status === 429 || /rate limit/i.test(await response.clone().text()) ? 60_000 : undefined;
}
