EXTRA_DIST += \
	jobs/cholesky.json \
	jobs/regression.json
