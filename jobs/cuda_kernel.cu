// out starts as zeros. The threads stride, so any grid covers all n elements.
extern "C" __global__ void axpy(const double *x, const double *y, double *out, long long n,
                                double a)
{
    const long long threads = (long long)gridDim.x * blockDim.x;
    for (long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += threads)
        out[i] += a * x[i] + y[i];
}
