# The examples, and plugins in the command.
. "$(dirname "$0")/support/lib.sh"
examples=$BUILD_DIR/examples

(($(wc -l <"$SOURCE_DIR/examples/hello.c") <= 25)) || fail "hello.c has grown"
expect_status 0 "$examples/hello"
expect_output "x = (1, 2)"
for ranks in 0 3; do
    expect_status 0 on_ranks $ranks "$examples/tiled_cholesky"
    expect_output "0 elements differ"
    expect_status 0 on_ranks $ranks "$examples/irls"
done

cp "$examples/.libs/plugin.so" "$SOURCE_DIR/examples/plugin.json" .
run=("$HEDDLE" run plugin.json --tile 100)
for ranks in 0 2; do
    expect_status 0 on_ranks $ranks "${run[@]}" --plugin plugin.so
    awk '{ exit ($1 - 2000) ^ 2 > 1e-18 }' total.csv || fail "the trace is $(<total.csv)"
    rm total.csv
    expect_status 1 on_ranks $ranks "${run[@]}" --plugin plugin.so --set value=-1
    expect_message 'kernel "B" (box_cox): -1 is not positive'
done
expect_status 0 heddle check plugin.json --plugin plugin.so --set value=-1
expect_output "trace"
expect_status 0 heddle ops --plugin plugin.so box_cox
expect_output "lambda (number, default 0): the power"
expect_status 2 "${run[@]}"
expect_message 'unknown op "box_cox"'
expect_status 2 "${run[@]}" --plugin plugin.json
expect_message "plugin plugin.json"
expect_status 2 "${run[@]}" --plugin "$BUILD_DIR/.libs/libheddle.so"
expect_message "it has no HEDDLE_PLUGIN()"
expect_status 2 "${run[@]}" --plugin plugin.so --plugin plugin.so
expect_message 'there is already an op "box_cox"'

cat plugin.so - <<<"another build" >other.so
expect_status 2 on_ranks 1 "${run[@]}" --plugin plugin.so : -n 1 "${run[@]}" --plugin other.so
expect_message "rank 1: its own ops or its plugins differ"
expect_status 2 on_ranks 1 "${run[@]}" --plugin plugin.so : -n 1 "${run[@]}" --plugin absent.so
expect_message "rank 1: plugin absent.so: No such file"
