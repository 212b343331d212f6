#!/bin/bash
# adv_printf() merges equal lines, and leaves its arguments' text alone.
# stages: shm asan
# shellcheck source=tests/support/script.sh
source "$(dirname "$0")/../support/script.sh"

expect_output . adverb-run -n 4 "$build/tests/parallel_print"
diff - <(echo "$output") <<'END' || fail "the output differs"
0-3: Hello world
[0,2] are even
[1,3] are odd
0-3: same
0-1,3: 0 squared is 0.0
2: 1 squared is 1.0
1: 100%N of this is text
[0-3]: 50%N of [0-3]
END
