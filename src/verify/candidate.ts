// A finished run that might cover a path. The costly questions about it are asked once, and only if they come up.
import { editsSince, fromWorkdir } from "../run/change.ts";
import { RECHECK, type RunState } from "../run/state.ts";
import { listed } from "../run/text.ts";
import { matchGlobs } from "../system/globs.ts";
import { CONFIG_PATH, type Rule } from "../workflow/config-defaults.ts";
import type { Claims } from "./claims.ts";
import type { Ground } from "./ground.ts";
import type { Policy } from "./policy.ts";
import type { RunRecord } from "./records.ts";
import { type Distrusted, type Trusted, weigh } from "./trust.ts";

/** What the base demands, and the trunk to measure against. */
export interface Terms {
  policy: Policy;
  earlier: () => Policy | undefined;
  rules: (path: string) => Rule[];
  isProtected: (path: string) => boolean;
  ground: Ground;
}

export class Candidate {
  readonly id: string;
  readonly record: RunRecord;
  readonly state: RunState;
  /** Undefined where its base is not in this clone. */
  readonly claims: Claims | undefined;
  private readonly terms: Terms;
  private verdict: Trusted | Distrusted | undefined;
  private unapproved: Set<string> | undefined;

  constructor(record: RunRecord, terms: Terms) {
    this.id = record.state.id;
    this.record = record;
    this.state = record.state;
    this.terms = terms;
    const claims = terms.ground.claimsOf(this.state.marks);
    this.claims = claims && terms.policy.config.approvals === "signed" ? this.asSigned(claims) : claims;
  }

  trust(): Trusted | Distrusted {
    this.verdict ??= weigh(this.record, this.terms.policy, this.terms.earlier);
    return this.verdict;
  }

  reaches(path: string): boolean {
    const { scope } = this.state;
    return scope === "" || (scope !== null && path.startsWith(`${scope}/`));
  }

  /** Why it cannot cover the path, whatever the content. */
  objection(path: string): Distrusted | undefined {
    const trust = this.trustFor(path);
    if ("code" in trust) return trust;
    const rule = this.terms.rules(path).find(({ workflows }) => workflows?.every((id) => !trust.names.includes(id)));
    if (rule) {
      const reason = `followed workflow ${this.state.workflow.id}, where the base requires ${listed(rule.workflows ?? [])}.`;
      return { code: "WORKFLOW_UNTRUSTED", reason };
    }
    if (!this.terms.isProtected(path)) return undefined;
    // A path that the trunk renamed is known to the record by its old name.
    const renamed = this.claims?.get(path)?.moved && this.editedSinceApproval().size > 0;
    if (!renamed && !this.editedSinceApproval().has(path)) return undefined;
    return { code: "APPROVAL_MISSING", reason: "has no person's approval of that content." };
  }

  /**
   * A run over an edit to the config starts with the new values, and the old ones may no longer work. If it could not
   * cover that edit, a wrong test command could never be mended. A person's approval is what such a file rests on.
   */
  private trustFor(path: string): Trusted | Distrusted {
    const trust = this.trust();
    const { policy, isProtected } = this.terms;
    const isPolicy = path.startsWith(".tgp/") && isProtected(path);
    if (!("code" in trust) || !isPolicy || !this.claims?.get(CONFIG_PATH)?.own) return trust;
    const own = { ...policy, config: { ...policy.config, ...this.state.config } };
    return weigh(this.record, own, () => undefined);
  }

  private editedSinceApproval(): Set<string> {
    this.unapproved ??= new Set(editsSince(this.state.marks, this.state.approved_mark).map(({ path }) => path));
    return this.unapproved;
  }

  /**
   * Whoever can push a run can add marks after a signature, and pass an edit off as a move of the trunk.
   * So wherever an approval is to stand for the finished work, the head is held to what was signed.
   */
  private asSigned(claims: Claims): Claims | undefined {
    const { marks, approved_mark, scope } = this.state;
    if (approved_mark === marks.length - 1) return claims;
    const holds = this.record.consents
      .filter(({ kind, task }) => kind === "approved" || task === RECHECK)
      .flatMap(({ gates }) => gates.filter(({ type }) => type === "manual"))
      .map(({ hold }) => (typeof hold === "boolean" ? () => hold : matchGlobs(hold)));
    const isBound = (path: string): boolean =>
      holds.some((matches) => matches(fromWorkdir(scope, path))) ||
      (approved_mark > 0 && this.terms.isProtected(path) && !this.editedSinceApproval().has(path));
    const signed = this.terms.ground.claimsOf(marks.slice(0, approved_mark + 1));
    if (!signed) return undefined;
    const kept = [...claims].filter(([path, { own }]) => !own || !isBound(path));
    return new Map([...kept, ...[...signed].filter(([path, { own }]) => own && isBound(path))]);
  }
}
