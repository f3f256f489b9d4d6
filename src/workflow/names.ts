// Names and globs as workflows and configs may write them.
import * as z from "zod/mini";

/** Safe in a ref, a file name, a shell word and a placeholder. */
export const nameSchema = z.string().check(
  z.regex(/^\w[\w-]{0,99}$/, "must be a name of up to 100 ASCII letters, digits, _ and -, with no - first"),
  z.refine((name) => !(name in Object.prototype), "is a name that JavaScript reserves. Choose another"),
);

/** A run's id starts with it. */
export const workflowIdSchema = z
  .string()
  .check(
    z.regex(/^(?!.*\.\.)\w[\w.-]{0,99}$/, "must be a name of up to 100 ASCII letters, digits, _, - and single dots"),
  );

/** What is wrong with a glob that would silently match no path of the repository. */
function globFault(glob: string): string | undefined {
  const body = glob.replace(/^!/, "");
  if (body.trim() === "") return "must not be empty";
  if (body.endsWith("/")) return `must match files: for all of a folder, write "${glob}**"`;
  if (body.startsWith("/")) return 'must be relative: leave out the first "/"';
  if (/\\[\w*.]/.test(body)) return 'must have "/" between folders, on Windows too';
  return undefined;
}

export const globSchema = z.string().check(
  z.refine((glob) => globFault(glob) === undefined, { error: ({ input }) => globFault(String(input)) }),
  z.refine((glob) => !glob.includes("{{"), "cannot hold a placeholder"),
);
