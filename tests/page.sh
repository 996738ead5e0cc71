# The report's page, in a real browser. page.js runs inside it.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
browser=${CHROMIUM:-$(command -v chromium || command -v google-chrome || true)}
[[ -n $browser ]] || skip "no chromium (set CHROMIUM)"

# in_browser CHECK: has page.js run that check on report.html, with no network.
in_browser() {
    {
        cat report.html
        echo "<script>$(cat "$SOURCE_DIR/tests/page.js"); conclude($1);</script>"
    } >probed.html
    HOME=$SCRATCH DBUS_SESSION_BUS_ADDRESS=disabled: DBUS_SYSTEM_BUS_ADDRESS=disabled: \
        watched "$browser" --headless --no-sandbox --disable-gpu --no-proxy-server \
        --disable-background-networking --disable-component-update \
        --host-resolver-rules="MAP * ~NOTFOUND" --user-data-dir="$SCRATCH/profile" \
        --window-size=1300,900 --enable-logging=stderr \
        --dump-dom "file://$SCRATCH/probed.html" >dom.html 2>browser.log
    grep CONSOLE browser.log && fail "the page reported errors"
    grep -q '<body>passed</body>' dom.html || fail "$1: $(grep -o '<body>.*' dom.html | head -c 500)"
}

# Names that would end the page's data early, or run, if they were taken as markup.
mkdir '<!--<script><'
job='<!--<script></script><img src=x onerror=alert(1)>.json'
cat >"$job" <<'END'
{"heddle": 1,
 "kernels": [
  {"id": "<img src=x>", "op": "spd", "n": 600}, {"id": "L", "op": "cholesky", "in": ["<img src=x>"]},
  {"id": "N", "op": "fill", "shape": [2, 2], "value": -1},
  {"id": "<b>\"bad\"", "op": "cholesky", "in": ["N"]},
  {"id": "M", "op": "matmul", "in": ["<b>\"bad\"", "N"]}]}
END
expect_status 1 on_ranks 2 "$HEDDLE" run "$job" --tile 100 --threads 1 --keep-going \
    --report report.html >/dev/null
in_browser failedRunOnTwoRanks

echo '{"heddle": 1, "kernels": [{"id": "R", "op": "random", "shape": [1000, 1000]}]}' >job.json
expect_status 0 heddle run job.json --tile 1 --report report.html
(($(stat -c %s report.html) < 16000000)) || fail "a million launches take over 16 bytes each"
in_browser millionLaunches

if have_cuda; then
    echo '{"heddle": 1, "kernels": [{"id": "busy", "op": "spin", "us": 100, "work_groups": 4,
                                     "threads_per_group": 128}]}' >job.json
    on_double heddle calibrate --calibration-ms 300 >/dev/null
    expect_status 0 on_double heddle run job.json --report report.html
    in_browser runOnGpu
else
    echo "skipped: the page of a GPU run, since heddle was built without CUDA"
fi
