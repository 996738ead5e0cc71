# What users build against: the header, the library's symbols, the man page and the completion.
. "$(dirname "$0")/support/lib.sh"
library=$BUILD_DIR/.libs/libheddle.so

sed -n 's/^HEDDLE_API [^(]*\(heddle_[a-z_]*\)(.*/\1/p' "$SOURCE_DIR/src/heddle.h" | sort >declared
nm -D --defined-only "$library" | awk '{ print $3 }' | sort | diff declared - ||
    fail "the library must export the header's functions, and nothing else"
(($(wc -l <declared) <= 55)) || fail "heddle.h has grown to $(wc -l <declared) functions"
readelf -d "$library" | grep -E 'SONAME.*libheddle\.so\.[0-9]' || fail "the library has no version"
if nm -D --undefined-only "$library" | grep -Ew '(__)?(v?printf|puts|perror|_?exit|abort|stdout)(_chk)?'; then
    fail "the library must not print or exit"
fi

# This one is linked with the shared library alone.
expect_status 0 "$BUILD_DIR/tests/shared_heddle" run "$SOURCE_DIR/jobs/regression.json" --set rows=100

cat >user.c <<'END'
#include <heddle.h>
static heddle_op ops[1];
HEDDLE_PLUGIN(ops);
int answer(void) { return *heddle_version(); }
END
strict=(-Wall -Wextra -Wpedantic -Werror -I "$SOURCE_DIR/src" -c user.c)
cc -std=c99 "${strict[@]}"
c++ -std=c++11 -x c++ "${strict[@]}"
[[ $(nm user.o | grep -cE ' [DR] heddle_plugin_1$| U heddle_version$') == 2 ]] ||
    fail "C++ has mangled or hidden a name: $(nm user.o)"

. "$SOURCE_DIR/tools/heddle.bash"
# completes EXPECTED WORD...: EXPECTED is offered for the last word.
completes() {
    COMP_WORDS=("$HEDDLE" "${@:2}") COMP_CWORD=$(($# - 1))
    _heddle "$HEDDLE" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
    [[ " ${COMPREPLY[*]} " == *" $1 "* ]] || fail "\"${*:2}\" completes to \"${COMPREPLY[*]}\""
}
completes gpu run --device g
completes gpu run --device = g
completes matmul ops mat
sed 's/\\-/-/g' "$BUILD_DIR/heddle.1" >manual
for command in $(heddle --help | grep -oP '^ +heddle \K[a-z]+'); do
    completes "$command" ""
    sed -n "/^.SS \"heddle ${command}[ \"]/,/^.S[SH]/p" manual >section
    for option in $(heddle "$command" --help | grep -oP '^ +\K--[a-z-]+'); do
        completes "$option" "$command" --
        grep -qF -- "\\fB$option\\f" section || fail "the man page lacks $command $option"
    done
done
grep -q -- --keep-going manual || fail "the man page has no options"
