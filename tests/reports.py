"""The checks of reports.sh: reports.py CHECK ARGUMENT..."""
import json
import math
import os
import pty
import re
import subprocess
import sys
from collections import Counter, defaultdict

# Clocks agree to within half of the quickest exchange, which is long on a crowded machine.
SLACK_US = 5000


def load(path):
    with open(path, encoding="utf-8") as file:
        return json.load(file)


def slices(trace_path):
    events = [event for event in load(trace_path)["traceEvents"] if event["ph"] == "X"]
    return sorted(events, key=lambda event: event["ts"])


def figures(report_path, trace_path):
    """The report adds up, and the trace tells the same story."""
    report, events = load(report_path), slices(trace_path)
    run_s = report["timing"]["run_s"]
    launches = [event for event in events if event["cat"] == "launch"]
    assert len(launches) == report["launches"] > 0
    by_op = Counter(event["args"]["op"] for event in launches)
    assert report["ops"] and all(op["launches"] == by_op[op["op"]] for op in report["ops"])
    assert 0 < report["critical_path"]["length_s"] <= run_s
    for rank in report["ranks"]:
        own = [event for event in events if event["pid"] == rank["rank"]]
        sends = [event for event in own if event["cat"] == "transfer"]
        busy_us = sum(event["dur"] for event in own if event not in sends)
        assert math.isclose(busy_us * 1e-6, rank["time"]["compute_s"], rel_tol=0.01, abs_tol=1e-6)
        assert math.isclose(sum(rank["time"].values()), run_s * rank["threads"], abs_tol=1e-6)
        assert sum(send["args"]["bytes"] for send in sends) == rank["sent_bytes"]
        assert (rank["sent_bytes"] > 0) == (len(report["ranks"]) > 1)
        assert max(rank["memory_over_time"]) == rank["peak_bytes"]
    free_us = defaultdict(float)
    for event in events:
        lane = event["pid"], event["tid"]
        assert event["cat"] == "transfer" or event["ts"] >= free_us[lane] - 1e-3, event
        free_us[lane] = event["ts"] + event["dur"]
        assert event["ts"] >= 0 and (event["cat"] == "transfer" or free_us[lane] <= run_s * 1e6)
    path = [event for event in events if "critical" in event["args"]]
    assert math.isclose(sum(event["dur"] for event in path) * 1e-6,
                        report["critical_path"]["length_s"], rel_tol=0.01)


def path(report_path, trace_path, *expected):
    marked = [event["name"] for event in slices(trace_path) if "critical" in event["args"]]
    assert marked == list(expected), marked
    report = load(report_path)
    assert report["critical_path"]["source"] == "measured"
    assert report["time"]["idle_s"] > 0 == report["time"]["data_wait_s"], report["time"]


def clocks(trace_path):
    """Launches that depend on one another across ranks do not overlap."""
    chain = [event for event in slices(trace_path) if "critical" in event["args"]]
    for earlier, later in zip(chain, chain[1:]):
        assert later["ts"] >= earlier["ts"] + earlier["dur"] - SLACK_US, (earlier, later)


def failure(report_path):
    report = load(report_path)
    assert report["status"] == "failed" and report["job"] == "caf\ufffd.json"
    outcomes = {kernel["id"]: kernel.get("outcome") for kernel in report["kernels"]}
    assert outcomes == {"N": None, "L": "failed", "M": "skipped", "one": None}, outcomes
    assert {op["op"]: op["failures"] for op in report["ops"] if op["failures"]} == {"cholesky": 1}


def on_terminal(command):
    reader, writer = pty.openpty()
    subprocess.run(command, stdout=writer, stderr=writer, check=True, timeout=60,
                   env={**os.environ, "TERM": "xterm"})
    os.write(writer, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(reader, 4096)
    return shown.decode()


def terminal(*command):
    shown = on_terminal(command)
    assert re.search(r"\r[^\n]*% done in [^\n]* left[^\n]*\r\033\[Kran 1 launch", shown), shown
    assert on_terminal([*command, "--quiet"]) == "end"


globals()[sys.argv[1]](*sys.argv[2:])
