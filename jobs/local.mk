EXTRA_DIST += \
	jobs/attention.json \
	jobs/cuda_kernel.cu \
	jobs/cuda_kernel.json \
	jobs/cholesky.json \
	jobs/lu.json \
	jobs/solve.json \
	jobs/convolution.json \
	jobs/gaussian_process.json \
	jobs/matmul.json \
	jobs/pca.json \
	jobs/mlp.json \
	jobs/priorities.json \
	jobs/regression.json
EXTRA_DIST += jobs/cpu.sbatch jobs/gpu.sbatch jobs/long.sbatch
