// Kernels with each kind of shared memory, for scan. Nothing launches them.
#ifndef LARGEST
#define LARGEST 49152
#endif

template <int BYTES> __global__ void fixed(char *out)
{
    __shared__ char data[BYTES];
    data[threadIdx.x % BYTES] = out[0];
    __syncthreads();
    out[threadIdx.x] = data[(threadIdx.x + 1) % BYTES];
}

template __global__ void fixed<5>(char *);
template __global__ void fixed<1024>(char *);
template __global__ void fixed<LARGEST>(char *);

extern "C" __global__ void plain(int *out)
{
    *out = 1;
}

extern "C" __global__ void __launch_bounds__(96) bounded(int *out)
{
    __shared__ int few[25];
    extern __shared__ int more[];
    few[threadIdx.x % 25] = more[threadIdx.x] = out[0];
    __syncthreads();
    out[threadIdx.x] = few[out[1]] + more[out[2]];
}

int main()
{
    return 0;
}
