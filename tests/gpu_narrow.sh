# Which of cuBLASLt's types a narrow product uses on each generation of GPU, on the CUDA double.
. "$(dirname "$0")/support/lib.sh"
. "$SOURCE_DIR/tests/cuda_double/lib.sh"
need_cuda

CUDA_DOUBLE_CAPABILITY=75 CK_RUN_CASE=narrow on_double watched "$BUILD_DIR/tests/test_ops"

# A fault in the expected product fails the run; one in a product that is not used does not.
while read -r dtype n capability product status; do
    cat >job.json <<END
{"heddle": 1,
 "kernels": [{"id": "A", "op": "random", "shape": [$n, $n], "dtype": "$dtype"},
             {"id": "C", "op": "matmul", "in": ["A", "A"]}]}
END
    CUDA_DOUBLE_CAPABILITY=$capability CUDA_DOUBLE_FAULT=$product:1 \
        expect_status "$status" on_double heddle run job.json
done <<'END'
f16 33 75 cublasLtMatmul_f16 1
bf16 33 80 cublasLtMatmul_bf16 1
bf16 32 75 cublasSgemm 1
f8e4m3 32 89 cublasLtMatmul_f8e4m3 1
f8e4m3 32 89 cublasLtMatmul_f16 0
f8e4m3 33 90 cublasLtMatmul_f16 1
f8e4m3 32 80 cublasLtMatmul_f16 1
END
