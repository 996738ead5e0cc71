#!/bin/bash
# A short, seeded libFuzzer run of each parser, with sanitizers. For a long one:
#
#     FUZZ_RUNS=5000000 FUZZ_SEED=0 WATCHDOG_S=3600 BUILD_DIR=build bash tests/fuzz.sh
. "$(dirname "$0")/support/lib.sh"

command -v clang >/dev/null || skip "no clang"
echo 'int LLVMFuzzerTestOneInput(const char *data, unsigned long size) { return 0; }' >probe.c
sanitizers=(-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
{ clang "${sanitizers[@]}" probe.c -o probe && ./probe -runs=1; } &>probe.log ||
    skip "libFuzzer with sanitizers does not work here (libclang-rt-dev): $(tail -n 1 probe.log)"

read -ra cjson < <(pkg-config --cflags libcjson)
printf '%s\0' "$SOURCE_DIR"/src/io/*.c "$SOURCE_DIR"/src/base/{arena,names,text,vector,view}.c \
    "$SOURCE_DIR"/src/graph/{attribute,endpoint,graph}.c |
    xargs -0 -n 8 -P 2 clang -c -std=c11 -D_GNU_SOURCE -gline-tables-only "${sanitizers[@]}" \
        -I"$SOURCE_DIR/src" "${cjson[@]}"

# The ops, and whatever else these objects need, come from the ordinary build.
read -ra libraries < <(sed -n "s/^dependency_libs='\(.*\)'/\1/p" "$BUILD_DIR/libcore.la")
for harness in decimal files; do
    clang -std=c11 -D_GNU_SOURCE -gline-tables-only "${sanitizers[@]}" -I"$SOURCE_DIR/src" \
        "$SOURCE_DIR/tests/fuzz/$harness.c" ./*.o "$BUILD_DIR/.libs/libcore.a" \
        -Wl,--as-needed "${libraries[@]}" -o "$harness"
done

# seed KIND FORMAT...: each is a printf format that makes one starting input.
seed() {
    local kind=$1 format count=0
    shift
    mkdir "$kind"
    for format; do
        # shellcheck disable=SC2059
        printf -- "$format" >"$kind/$((count++))"
    done
}
banner='%%%%MatrixMarket matrix'
seed number '-12.5e-3' '9007199254740993' '0.00012345678901234567890123E+25'
seed csv 'Title\n\nx;y\r\n1,5;"2"\r\n1.234;4\r\n2.000,5;TRUE\r\n' '# a,b\n1.5,"1,000.5"\nNA,\n' \
    'x\n1,5\n2\n' '\xef\xbb\xbf"a\nb"\tc\n\xc2\xa01\t\xe2\x88\x922\n'
seed mtx "$banner coordinate real symmetric\n%% note\n3 3 2\n1 1 1.5\n3 2 1D2\n" \
    "$banner coordinate pattern general\n2 3 2\n1 3\n1 3\n" \
    "$banner array integer skew-symmetric\n3 3\n1\n2\n3\n"
seed npy "\x93NUMPY\1\0\x38\0{'descr': '>i2', 'fortran_order': True, 'shape': (2, 4)}0123456789abcdef" \
    "\x93NUMPY\2\0\x38\0\0\0{'descr': '<f4', 'fortran_order': False, 'shape': (4,),}0123456789abcdef"
printf 'a,b,c\n1,2,x\n3,,y\n' >t.csv
seed json '{"heddle": 1, "params": {"n": 2}, "inputs": {"v": {"values": [[1, "$n"]], "dtype": "f32"}},
    "kernels": [{"id": "s", "op": "add", "in": ["5", 2], "after": [5], "priority": "high"},
    {"id": 5, "op": "fill", "shape": [1, "$n"]}], "outputs": {"s": "./a/s.csv"}}' \
    '{"inputs": {"X": {"file": "t.csv", "columns": [1, "a", "#2"], "missing": "drop", "skip": 0},
    "y": {"file": "t.csv", "column": "B", "header": true, "decimal": "."}}, "outputs": ["X"]}'

for kind in number csv mtx npy json; do
    harness=files
    [[ $kind != number ]] || harness=decimal
    FUZZ_FILE=input.$kind watched "./$harness" -seed="${FUZZ_SEED:-1}" -runs="${FUZZ_RUNS:-15000}" \
        -max_len=1024 -timeout=30 "$kind" &>"$kind.log" ||
        { grep -v '^#[0-9]' "$kind.log"; fail "fuzzing $kind"; }
    echo "$kind: $(grep DONE "$kind.log")"
done
