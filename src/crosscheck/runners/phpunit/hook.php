<?php
// Every PHP process of a test command loads this first. It asks PHPUnit for a TeamCity log, which is written test by test.
// Asking for JUnit would replace the report that the project itself asks for.
(function () {
    $folder = getenv('TGP_TESTS');
    $words = $_SERVER['argv'] ?? [];
    if (!$folder || dirname($folder) !== dirname(__DIR__) || !preg_match('/(^|[\\\\\/])phpunit(\.phar)?$/', $words[0] ?? '')) return;
    if (preg_grep('/^--(version|help|list-|generate-|migrate-|log-teamcity)/', $words)) return;

    $plan = json_decode(file_get_contents("$folder/plan.json"), true);
    $start = "$folder/phpunit-" . getmypid();
    $key = json_encode([str_replace($plan['root'], '', getcwd()), 'phpunit']);
    $event = ['type' => 'start', 'runner' => 'phpunit', 'key' => $key, 'cwd' => getcwd(), 'argv' => [], 'env' => new stdClass()];
    file_put_contents("$start.0.jsonl", json_encode($event + ['at' => (int) (microtime(true) * 1000)]) . "\n");
    // What the tests start in their turn is no part of the suite.
    putenv('TGP_TESTS');
    unset($_SERVER['TGP_TESTS'], $_ENV['TGP_TESTS']);

    // A test class is named after its file, and files in two folders can have one name.
    $classesOf = function ($files) {
        return array_map(function ($file) { return preg_quote(basename($file, '.php'), '/'); }, $files);
    };
    $wanted = $plan['wanted'][$key] ?? $plan['anyStart'] ?? null;
    $leftOut = $wanted === null ? [] : array_diff($classesOf($plan['others']), $classesOf($wanted));
    $patterns = array_merge(
        array_map(function ($class) { return "(.*\\\\)?$class::"; }, $leftOut),
        array_map(function ($test) { return preg_quote(implode('::', $test[1]), '/') . '$'; }, $plan['seen'])
    );
    $filter = '/^(?!' . implode('|', $patterns) . ')/';
    $added = ['--log-teamcity', "$start.out"];
    if ($patterns && strlen($filter) < 20000 && !preg_grep('/^--filter/', $words)) array_push($added, '--filter', $filter);
    $kept = preg_grep('/^--stop-on-/', array_slice($words, 1), PREG_GREP_INVERT);
    $_SERVER['argv'] = $GLOBALS['argv'] = array_merge([$words[0]], $added, $kept);
    $_SERVER['argc'] = $GLOBALS['argc'] = count($_SERVER['argv']);
})();
