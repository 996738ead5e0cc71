# Two hosts, each a network namespace, with a slow link between them and a folder that one lacks.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/support/runs.sh"
need_numpy
for program in vde_switch wirefilter; do
    command -v $program >/dev/null || skip "no $program (run ./bootstrap cluster)"
done
[[ -c /dev/net/tun ]] || skip "no /dev/net/tun"
isolate hosts.sh

# This is host one. A program delays the packets, since not every kernel has netem.
hostname one
name_hosts "10.77.0.1 one" "10.77.0.2 two"
mkdir local
unshare --net --uts --mount sh -c \
    'hostname two && mount -t tmpfs none local && touch made && exec sleep infinity' &
two=$!
await test -e made
on_two=(nsenter --target "$two" --net --uts --mount "--wd=/proc/$two/cwd")
ip tuntap add near mode tap
ip tuntap add far mode tap
vde_switch --daemon --hub --tap near --sock "$PWD/hub" </dev/null &>hub.log
sleep infinity | wirefilter -v "$PWD/hub:tap://far" -d 5 &>wire.log &
ip link set far up
has_carrier() { ip link show far | grep -q LOWER_UP; }
await has_carrier
ip link set far netns "$two"
ip address add 10.77.0.1/24 dev near
ip link set near up
"${on_two[@]}" sh -c 'ip address add 10.77.0.2/24 dev far && ip link set far up && ip link set lo up'

printf '#!/bin/sh\nshift\nexec %s sh -c "$*"\n' "${on_two[*]}" >agent
chmod +x agent
export OMPI_MCA_plm_rsh_agent=$PWD/agent PRTE_MCA_plm_ssh_agent=$PWD/agent
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp
on_hosts() { on_ranks 2 --host one,two "$HEDDLE" run "$@"; }

# Transfers overlap with computing: with one thread, whole launches lie within a transfer, both on
# its sender and on its receiver. A rank that waited for its transfers would have none.
# The spins are there so that each rank has something to do meanwhile.
spins=$(printf '{"id": "side%d", "op": "spin", "us": 1000}, ' $(seq 600))
echo '{"heddle": 1, "outputs": ["total"], "kernels": ['"$spins"'
  {"id": "A", "op": "spd", "n": 1280}, {"id": "L", "op": "cholesky", "in": ["A"]},
  {"id": "total", "op": "sum", "in": ["L"], "axis": 0}]}' >job.json
options=(job.json --tile 128 --threads 1 --device cpu)
heddle run "${options[@]}" --out alone --quiet
expect_status 0 on_hosts "${options[@]}" --out both --trace trace.json --report report.json
cmp alone/total.npy both/total.npy
"$PYTHON" - <<'END'
import json
assert [r["host"] for r in json.load(open("report.json"))["ranks"]] == ["one", "two"]
events = [e for e in json.load(open("trace.json"))["traceEvents"] if e["ph"] == "X"]
sends = [e for e in events if e["cat"] == "transfer" and e["args"]["bytes"] >= 128 * 128 * 8]
launches = [e for e in events if e["cat"] == "launch"]
within = lambda a, b: b["ts"] < a["ts"] and a["ts"] + a["dur"] < b["ts"] + b["dur"]
for side, rank_of in ("sender", lambda s: s["pid"]), ("receiver", lambda s: s["args"]["to_rank"]):
    hidden = sum(any(rank_of(s) == e["pid"] and within(e, s) for s in sends) for e in launches)
    print(f"{hidden} of {len(launches)} launches lie within one of {len(sends)} transfers, on its {side}")
    assert hidden >= len(launches) / 50
END

"$PYTHON" -c 'import numpy as np; np.save("local/A.npy", np.eye(800))'
echo '{"heddle": 1, "inputs": {"A": "local/A.npy"}, "outputs": ["A"]}' >unseen.json
expect_status 2 on_hosts unseen.json
expect_message "rank 1" "local/A.npy" "No such file"
cp local/A.npy .
expect_status 2 on_hosts unseen.json --input A=A.npy --out local/out
expect_message "rank 1 does not see" "must be shared"
expect_status 2 on_hosts job.json --checkpoint local/saved
expect_message "rank 1" "must share the folder"
# Here both see a folder of that name, but not the same one.
expect_status 2 on_hosts job.json --checkpoint local
expect_message "rank 1" "must share the folder"
[[ -z $(find local -type f ! -name A.npy) ]] || fail "left behind: $(find local -type f)"
