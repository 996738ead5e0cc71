EXTRA_DIST += \
	jobs/cholesky.json \
	jobs/matmul.json \
	jobs/regression.json
