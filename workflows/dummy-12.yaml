id: dummy-12
title: Twelve tiny file tasks
description: A tour of the engine in a temporary folder, with mixed gates, two lanes, outputs and one approval.

params:
  workdir: { default: "{{tmp}}/tgp-dummy/{{run_id}}", description: Where the files go }

stages:
  - id: make_workdir
    title: Make the workdir
    description: Create the folder {{workdir}}.
    done_when: The folder exists.
    gate: { type: file_exists, label: the folder exists, path: "{{workdir}}", kind: dir }

  - id: write_hello
    title: Write a greeting
    description: In the workdir, write hello.txt with the one line "hello tgp".
    done_when: hello.txt has that line.
    gate: { type: regex_in_file, label: hello.txt has the line, path: hello.txt, pattern: ^hello tgp\s*$ }

  - id: write_config
    title: Write a config
    description: 'In the workdir, write config.json: an object whose "name" is "dummy" and whose "version" is 1.'
    done_when: config.json has both values.
    gate:
      type: json_has_keys
      label: config.json has both values
      path: config.json
      keys: [name, version]
      equals: { name: dummy, version: 1 }

  - id: write_notes
    title: Write three notes
    description: In the workdir, make a folder named notes, with exactly three .md files in it.
    done_when: notes holds three .md files.
    gate: { type: glob_count, label: three notes, pattern: notes/*.md, eq: 3 }

  - title: Two lists at once
    tasks:
      - id: list_fruits
        title: List fruits
        description: In the workdir, write fruits.txt with at least three fruits, one a line.
        done_when: fruits.txt has three lines.
        gate: { type: regex_in_file, label: three fruits, path: fruits.txt, pattern: ^\S, flags: m, min_matches: 3 }
      - id: list_numbers
        title: List numbers
        description: In the workdir, write numbers.txt with the numbers 1 to 10, one a line.
        done_when: numbers.txt has those ten lines.
        gate:
          type: regex_in_file
          label: the numbers 1 to 10
          path: numbers.txt
          pattern: ^1\n2\n3\n4\n5\n6\n7\n8\n9\n10\s*$

  - id: add_numbers
    title: Add the numbers
    description: Add up numbers.txt, write the total to sum.txt beside it, and report it as the output "sum".
    done_when: sum.txt holds the total.
    outputs: [sum]
    gate:
      type: command
      label: sum.txt holds the total
      shell: node
      run: |
        const read = (name) => require("node:fs").readFileSync(name, "utf8").trim();
        const total = read("numbers.txt").split(/\s+/).reduce((sum, line) => sum + Number(line), 0);
        if (Number(read("sum.txt")) !== total) {
          console.error("sum.txt is not the total of numbers.txt");
          process.exit(1);
        }

  - id: pick_word
    title: Pick a word
    description: Pick any word, write it to word.txt in the workdir, and report it as the output "word".
    done_when: word.txt is not empty.
    outputs: [word]
    gate: { type: file_exists, label: word.txt is not empty, path: word.txt, min_bytes: 1 }

  - id: use_word
    title: Use the word
    description: In the workdir, write sentence.txt with a sentence that holds "{{tasks.pick_word.outputs.word}}".
    done_when: sentence.txt holds the word.
    gate:
      type: regex_in_file
      label: sentence.txt holds the word
      path: sentence.txt
      pattern: "{{tasks.pick_word.outputs.word}}"

  - id: count_files
    title: Count the files
    description: Count the .txt files in the workdir, and report a result such as "4 files".
    done_when: Your result gives the count.
    gate: { type: result_matches, label: the result gives a count, pattern: \b\d+ files\b }

  - id: write_report
    title: Write a report
    description: In the workdir, write report.md with a "# " heading, and under it what you have made so far.
    done_when: A person approves the report.
    gates:
      - { type: regex_in_file, label: report.md has a heading, path: report.md, pattern: '^# \S', flags: m }
      - { type: manual, label: a person approves, prompt: "Does report.md say what was made?" }

  - id: write_summary
    title: Write the summary
    description: >-
      In the workdir, write summary.json: an object whose "run_id" is "{{run_id}}", whose "sum" is
      {{tasks.add_numbers.outputs.sum}} and whose "word" is "{{tasks.pick_word.outputs.word}}".
    done_when: summary.json has the three values.
    gate:
      type: json_has_keys
      label: summary.json has the three values
      path: summary.json
      keys: [run_id, sum, word]
      equals:
        run_id: "{{run_id}}"
        sum: "{{tasks.add_numbers.outputs.sum}}"
        word: "{{tasks.pick_word.outputs.word}}"
