// What nvcc would provide, so that clang-tidy can read the CUDA programs whatever toolkit it knows.
#pragma once
#pragma clang system_header

#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#include <cuda_runtime.h>

extern const __attribute__((device)) uint3 threadIdx, blockDim;
__attribute__((device)) void __syncthreads();
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = nullptr);
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, void * = nullptr);

template <typename T> cudaError_t cudaFuncSetAttribute(T *, cudaFuncAttribute, int);
template <typename T> cudaError_t cudaFuncSetCacheConfig(T *, cudaFuncCache);
