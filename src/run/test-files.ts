/** A run stores this list, and `verify` compares it with the base's, so it cannot change without a migration. */
export const DEFAULT_TEST_FILES: string[] = [
  "**/{test,tests,Tests,spec,e2e,testdata,__tests__,__mocks__,__snapshots__,androidTest,*.Tests}/**",
  "**/*{.,_,-}{test,spec}.*",
  "**/{test,tests,conftest}.*",
  "**/test_*",
  "**/*{Test,Tests}.*",
];
