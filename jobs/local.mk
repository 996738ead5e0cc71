EXTRA_DIST += \
	jobs/cholesky.json \
	jobs/lu.json \
	jobs/solve.json \
	jobs/matmul.json \
	jobs/regression.json
