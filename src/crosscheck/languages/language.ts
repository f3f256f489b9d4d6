/** What the cross-check knows of a language from its file names and its error messages. Its syntax is in ../syntax/. */
export interface Language {
  sources: RegExp;
  /** Text by which a file declares a test. */
  declaresTest?: RegExp;
  /** Each finds the places that a compiler or a loader blames: the file in its first group, and the line in its second. */
  blames?: RegExp[];
  /** A message which says that a module is missing. */
  missingModule?: RegExp;
  /** The same, where that module is no file of the project's. */
  missingPackage?: RegExp;
  /** A message which says that a file does not compile. */
  compileError?: RegExp;
  /** The first line of an error which says that a name is missing. */
  missingName?: RegExp;
  /** A message which says that a compiler, a tool or the project's dependencies are not on this machine. */
  notInstalled?: RegExp;
  /** Other files name each source file, so the crate or project would not build without it. */
  declaresFiles?: boolean;
}
