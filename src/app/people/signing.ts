// Signs a person's rulings, where the project asks for that.
import { localFolder, type Repository } from "../../git/repository.ts";
import { findTrunk, type Trunk } from "../../git/trunk.ts";
import { awaitOrError, orError, TgpError } from "../../run/errors.ts";
import type { Actor, Signature } from "../../run/events.ts";
import { oneLine } from "../../run/text.ts";
import { cachedParse } from "../../system/fast/cache-file.ts";
import { findSigningKey, publicKeyOf, type SigningKey, sign, signerOf } from "../../system/ssh.ts";
import { type ProjectConfig, SIGNERS_PATH } from "../../workflow/config-defaults.ts";
import { readConfig, readSigners } from "../../workflow/read-config.ts";
import type { Context } from "../call/context.ts";

export type Signer = (statement: string) => Promise<Signature>;

/** The allowed signers that a signature must satisfy, and the trunk if they were read from there. */
interface Signers {
  text: string;
  trunk?: string;
}

/** Undefined where rulings are only recorded. It refuses a missing or unlisted key before anyone is asked anything. */
export async function signerFor(context: Context, person: Actor, policies?: Policies): Promise<Signer | undefined> {
  const signers = requiredSigners(context, policies ?? (await readPolicies(context.repo)));
  if (!signers) return undefined;
  const email = /<([^<>\s]+)>$/.exec(person.name)?.[1];
  const key = ownKey(context);
  // A key behind a certificate, or a private one with no .pub beside it, shows only in its signature.
  const blob = key.publicKey?.includes("-cert-") ? undefined : key.publicKey?.split(" ")[1];
  const lines = signers.text.split("\n").filter((line) => !line.trimStart().startsWith("#"));
  if (key.publicKey && blob && !lines.some((line) => line.includes(blob))) {
    throw notAllowed(signers, email, key.publicKey);
  }

  // After a lost race the same statement comes again, and a security key should not need a second touch.
  let last: { payload: string; signature: Signature } | undefined;
  return async (payload) => {
    if (last?.payload === payload) return last.signature;
    const armored = await sign(key, payload, context);
    const signer = signerOf({ allowedSigners: signers.text, armored, payload }, email);
    if (signer === undefined) throw notAllowed(signers, email, publicKeyOf(armored));
    last = { payload, signature: { signer, armored } };
    return last.signature;
  };
}

/** `verify` goes by the trunk's config and signers, so where the trunk asks for signatures, its list counts. */
function requiredSigners({ repo }: Context, { own, trunk, onTrunk }: Policies): Signers | undefined {
  if (trunk && onTrunk.signers !== undefined) {
    return { text: onTrunk.signers, trunk: trunk.ref.replace(/^refs\/(heads|remotes)\//, "") };
  }
  // A change that breaks the config can still be rejected, as long as the trunk says how.
  if (own instanceof TgpError && !onTrunk.hasConfig) throw own;
  if (own instanceof TgpError || own.approvals !== "signed") return undefined;
  return { text: readSigners(repo) };
}

function ownKey({ repo, env }: Context): SigningKey {
  const setting = repo.maybe(["config", "user.signingkey"]);
  const key = setting ? findSigningKey(setting, repo.root, env) : undefined;
  if (key) return key;
  const fault = setting ? `(${oneLine(setting, 100)}) is not an SSH key or the path of one` : "is not set";
  throw new TgpError(
    "SIGNING_FAILED",
    `This project signs its approvals, and git's user.signingkey ${fault}.`,
    `Name your SSH key, which must be listed in ${SIGNERS_PATH}:\ngit config user.signingkey ~/.ssh/id_ed25519`,
  );
}

function notAllowed({ trunk }: Signers, email: string | undefined, publicKey: string): TgpError {
  const where = trunk ? `${SIGNERS_PATH} on ${trunk}` : SIGNERS_PATH;
  const how = trunk ? "Fetch, if it was added lately. Else have this line merged there first" : "Add this line to it";
  return new TgpError(
    "SIGNING_FAILED",
    `This project signs its approvals, and ${where} does not allow your key.`,
    `${how}:\n${email ?? "<your email>"} ${publicKey}`,
  );
}

/** What a commit's config asks of a person's ruling. It is cached by its tree, since the parser is slow to load. */
export interface RulingPolicy {
  hasConfig: boolean;
  /** The allowed signers, where approvals are signed. */
  signers?: string;
  /** The text of its own signoff workflow. Null where it has workflows, and that is not among them. */
  signoff?: string | null;
}

export interface Policies {
  own: ProjectConfig | TgpError;
  trunk: Trunk | undefined;
  onTrunk: RulingPolicy;
}

export async function readPolicies(repo: Repository): Promise<Policies> {
  const own = await awaitOrError(readConfig(repo, localFolder(repo, "parsed")).then(({ config }) => config));
  const trunk = findTrunk(repo, own instanceof TgpError ? undefined : own.trunk);
  return { own, trunk, onTrunk: trunk ? await policyAt(repo, trunk.ref) : { hasConfig: false } };
}

export async function policyAt(repo: Repository, revision: string): Promise<RulingPolicy> {
  const tree = repo.maybe(["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}:.tgp`]);
  if (tree === undefined) return { hasConfig: false };
  return cachedParse<RulingPolicy>(localFolder(repo, "parsed"), { name: "ruling-policy", text: tree }, async () => {
    const { readPolicy, workflowsWithId } = await import("../../verify/policy/policy.ts");
    const policy = orError(() => readPolicy(repo, revision));
    // The change that mends a broken config has to be approved too.
    if (policy instanceof TgpError) return { hasConfig: false };
    const [found] = policy.bundled ? [] : workflowsWithId(policy, "signoff");
    return {
      hasConfig: policy.hasConfig,
      signers: policy.config.approvals === "signed" ? policy.signers : undefined,
      signoff: policy.bundled ? undefined : (found?.file.text ?? null),
    };
  });
}
