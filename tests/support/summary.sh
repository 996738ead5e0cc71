#!/bin/bash
# Ends `make check`: why tests were skipped, which failed, and the totals. Each case of a Check
# suite counts as one test, and so does each script. Usage: summary.sh TEST...
passed=0 failed=0 skipped=0

for test in "$@"; do
    log=${test%.sh}.log
    result=$(sed -n 's/^:test-result: *//p' "${test%.sh}.trs")
    read -r cases bad < <(awk -F '[:,] *' \
        '/^[0-9]+%: Checks: / { cases += $3; bad += $5 + $7 } END { print cases + 0, bad + 0 }' "$log")
    passed=$((passed + cases - bad))

    while read -r reason; do
        echo "skipped $test: $reason"
        skipped=$((skipped + 1))
    done < <(sed -n 's/^skipped: //p' "$log")

    case $result in
    PASS) passed=$((passed + (cases == 0))) ;;
    SKIP) grep -q '^skipped: ' "$log" || skipped=$((skipped + 1)) ;;
    *)
        echo "failed $test: see $PWD/$log"
        tail -n 20 "$log" | sed 's/^/    /'
        failed=$((failed + (bad > 0 ? bad : 1)))
        ;;
    esac
done
echo "$passed passed, $failed failed, $skipped skipped"
