#!/bin/bash
# What NumPy saves, heddle reads; and what heddle writes, NumPy reads: through tiles and ranks.
. "$(dirname "$0")/support/lib.sh"
need_numpy

cat >files.py <<'END'
import json, sys
import numpy as np

random = np.random.default_rng(1)
arrays = {"large": random.standard_normal((700, 900)), "scalar": np.array(2.5)}
arrays["large_fortran"] = np.asfortranarray(arrays["large"])
for code in "?bBhHiIqQefdg":
    for order, layout in (("<", "C"), (">", "F")):
        values = random.uniform(0, 100, (3, 70, 5)).astype(np.dtype(code).newbyteorder(order))
        arrays[f"{ord(code)}{layout}"] = np.asarray(values, order=layout)
table = random.standard_normal((150, 70)) * 10.0 ** random.integers(-30, 30, (150, 70))

if sys.argv[1] == "write":
    for index, (name, array) in enumerate(arrays.items()):
        with open(f"{name}.npy", "wb") as file:
            np.lib.format.write_array(file, array, version=(1 + index % 3, 0))
    np.savetxt("table.csv", table, delimiter=",")
    files = {name: f"{name}.npy" for name in arrays} | {"table": "table.csv"}
    json.dump({"heddle": 1, "inputs": files, "kernels": [], "outputs": files}, sys.stdout)
else:
    for name, array in arrays.items():
        narrow = array.dtype.kind == "f" and array.dtype.itemsize <= 4
        expected = array.astype(f"f{array.dtype.itemsize if narrow else 8}")
        found = np.load(f"alone/{name}.npy")
        assert found.dtype == expected.dtype and np.array_equal(found, expected), name
    assert np.array_equal(np.loadtxt("alone/table.csv", delimiter=","), table)
END

"$PYTHON" files.py write >job.json
expect_status 0 heddle run job.json --out alone
"$PYTHON" files.py check
expect_status 0 on_ranks 3 "$HEDDLE" run job.json --out ranks --tile 64
diff -r alone ranks || fail "the outputs depend on ranks or tiles"
# Rows of tiles are stored whole, in parts, or tile by tile, as the memory allows.
for memory in 24M 6M; do
    expect_status 0 heddle run job.json --out "$memory" --tile 100 --threads 2 --memory "$memory"
    diff -r alone "$memory" || fail "the outputs depend on the memory"
done
