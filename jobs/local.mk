EXTRA_DIST += \
	jobs/cholesky.json \
	jobs/lu.json \
	jobs/solve.json \
	jobs/matmul.json \
	jobs/mlp.json \
	jobs/priorities.json \
	jobs/regression.json
