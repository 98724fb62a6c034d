// overruns KERNEL [blocks=N] [beside=replays|memsets] BYTES...: launches the kernel once with each
// dynamic size, and prints a sum of what it wrote. Each kernel shows one way to get that size
// wrong, or one kind of access. With `beside`, another thread keeps the GPU busy meanwhile.
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <dlfcn.h>
#include <thread>

namespace
{

constexpr int THREADS = 128;
constexpr int OUTPUTS = 4096;

__device__ uint32_t offset_of(const void *pointer)
{
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

template <typename T> __device__ void reverse(T *array, int count, int *out)
{
    for (int i = static_cast<int>(threadIdx.x); i < count; i += THREADS)
        array[i] = static_cast<T>(i);
    __syncthreads();
    for (int i = static_cast<int>(threadIdx.x); i < count; i += THREADS)
        atomicAdd(out, static_cast<int>(array[count - 1 - i]));
}

} // namespace

extern __shared__ __align__(128) char dynamic[];

template <typename T> __device__ T *array_at(int bytes = 0)
{
    return reinterpret_cast<T *>(dynamic + bytes);
}

// Needs 6,000 B.
__global__ void floats(int *out, int /*launch*/)
{
    reverse(array_at<float>(), 1500, out);
}

// Needs 8,000 B.
__global__ void doubles(int *out, int /*launch*/)
{
    reverse(array_at<double>(), 1000, out);
}

// Rows of 33 floats, of which the last has 32: 4,220 B.
__global__ void transpose(int *out, int /*launch*/)
{
    auto *tile = array_at<float[33]>();
    for (unsigned row = threadIdx.x / 32; row < 32; row += THREADS / 32)
        tile[row][threadIdx.x % 32] = static_cast<float>(row);
    __syncthreads();
    out[threadIdx.x] = static_cast<int>(tile[threadIdx.x % 32][threadIdx.x / 32]);
}

// Four stages of 16 KiB, filled with cp.async: 65,536 B.
__global__ void pipeline(int *out, int /*launch*/)
{
    for (unsigned at = threadIdx.x * 16; at < 4 * 16384; at += THREADS * 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(offset_of(dynamic + at)),
                     "l"(out));
    asm volatile("cp.async.wait_all;");
}

// 2,048 B of keys, then 1,024 of values.
__global__ void two_arrays(int *out, int /*launch*/)
{
    reverse(array_at<double>(), 256, out);
    reverse(array_at<int>(2048), 256, out);
}

// An int for each thread: 512 B.
__global__ void per_thread(int *out, int /*launch*/)
{
    reverse(array_at<int>(), static_cast<int>(blockDim.x), out);
}

// Writes 26 ints, and so needs 104 B.
__global__ void off_by_one(int *out, int /*launch*/)
{
    reverse(array_at<int>(), 26, out);
}

// Needs 1,024 B in its first launch, and 4,096 in its second.
__global__ void growing(int *out, int launch)
{
    reverse(array_at<int>(), 256 << 2 * launch, out);
}

// Each of the rest reaches exactly 4,096 B, by one kind of access.
constexpr int END = 4096;

__global__ void atomic(int * /*out*/, int /*launch*/)
{
    atomicAdd(array_at<int>(END - 4), 1);
}

// The compiler cannot tell which memory the pointer is in.
__global__ void generic(int *out, int launch)
{
    volatile int *place = launch < 100 ? array_at<int>(END - 4) : out;
    *place = 1;
}

__global__ void after_static(int *out, int /*launch*/)
{
    __shared__ char few[5];
    reverse(few, 5, out);
    reverse(array_at<int>(), END / 4, out);
}

// Only the first eight lanes give an address.
__global__ void matrix(int *out, int launch)
{
    unsigned lane = threadIdx.x % 32;
    int value = 0;
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
                 : "=r"(value)
                 : "r"(offset_of(dynamic + END - 128 + 16 * lane)));
    out[threadIdx.x] = value * (launch / 100);
}

// The GPU never writes these two mbarriers back from its cache, so the paint misses them.
__global__ void barrier(int * /*out*/, int /*launch*/)
{
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.shared.b64 _, [%0];" ::"r"(
            offset_of(dynamic + END - 8)));
}

__global__ void idle_barrier(int * /*out*/, int /*launch*/)
{
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(offset_of(dynamic + END - 8)));
}

// A is in registers. B is 8 x 16 halves: two core matrices of 128 B.
__global__ void warpgroup(int *out, int launch)
{
    uint64_t b = offset_of(dynamic + END - 256) >> 4 | (128ULL >> 4) << 16 | (256ULL >> 4) << 32;
    float d[4] = {};
    asm volatile("wgmma.fence.sync.aligned;"
                 "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, {%5, %5, %5, "
                 "%5}, %4, 1, 1, 1, 0;"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "l"(b), "r"(launch));
    out[threadIdx.x] = static_cast<int>(d[0] + d[1] + d[2] + d[3]) * (launch / 100);
}

__global__ void bulk_load(int *out, int /*launch*/)
{
    if (threadIdx.x == 0)
        asm volatile(
            "{ .reg .pred done; mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
            "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 1024;"
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], 1024, "
            "[%0];"
            "again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; @!done bra again; }" ::"r"(
                offset_of(dynamic)),
            "r"(offset_of(dynamic + END - 1024)), "l"(out));
}

__global__ void bulk_store(int *out, int /*launch*/)
{
    if (threadIdx.x == 0)
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 1024;"
                     "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(out + OUTPUTS),
                     "r"(offset_of(dynamic + END - 1024)));
}

__global__ void __cluster_dims__(2) neighbour(int * /*out*/, int /*launch*/)
{
    asm volatile(
        "{ .reg .u32 there; barrier.cluster.arrive; barrier.cluster.wait;"
        "mapa.shared::cluster.u32 there, %0, 1; st.shared::cluster.u32 [there], 1;"
        "barrier.cluster.arrive; barrier.cluster.wait; }" ::"r"(offset_of(dynamic + END - 4)));
}

// These load tiles of 32 x 128 ints by TMA. Plain loads read only the first 4,096 B, so nothing but
// the copy shows the rest.
constexpr int TILE_ROWS = 128;
constexpr int TILE_COLUMNS = 32;
constexpr int TILE_BYTES = TILE_ROWS * TILE_COLUMNS * sizeof(int);

__constant__ CUtensorMap tile_map;

template <int STAGES, bool MULTICAST> __device__ void load_tiles(int *out)
{
    __shared__ uint64_t arrived;
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                     "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(offset_of(&arrived)),
                     "r"(STAGES * TILE_BYTES));
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    for (int stage = 0; stage < STAGES && threadIdx.x == 0; stage++) {
        uint32_t to = offset_of(dynamic) + stage * TILE_BYTES;
        if (!MULTICAST)
            asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::"
                         "bytes [%0], [%1, {0, 0}], [%2];" ::"r"(to),
                         "l"(&tile_map), "r"(offset_of(&arrived)));
        else if (blockIdx.x % 2 == 0)
            asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::"
                         "bytes.multicast::cluster [%0], [%1, {0, 0}], [%2], 3;" ::"r"(to),
                         "l"(&tile_map), "r"(offset_of(&arrived)));
    }
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0;"
                 "@!done bra again; } barrier.cluster.arrive; barrier.cluster.wait;" ::"r"(
                     offset_of(&arrived))
                 : "memory");
    for (int i = static_cast<int>(threadIdx.x); i < END / 4; i += THREADS)
        atomicAdd(out, array_at<int>()[i]);
}

// Needs 16,384 B.
__global__ void tensor_load(int *out, int /*launch*/)
{
    load_tiles<1, false>(out);
}

// Needs 114,688 B.
__global__ void tensor_stages(int *out, int /*launch*/)
{
    load_tiles<7, false>(out);
}

// One block loads for both of a cluster: 32,768 B.
__global__ void __cluster_dims__(2) tensor_multicast(int *out, int /*launch*/)
{
    load_tiles<2, true>(out);
}

// Has no dynamic array, and reads index 32 of its static one.
template <int LENGTH> __global__ void static_array(int *out, int launch)
{
    __shared__ int array[LENGTH];
    reverse(array, 32, out);
    out[1] = static_cast<volatile int *>(array)[32 + launch / 100] * (launch / 100);
}

// Multiplies words that it never wrote by 0, as a masked tile does. Needs 4,096 B.
__global__ void times_zero(int *out, int launch)
{
    auto zero = static_cast<float>(launch >> 8);
    for (int i = static_cast<int>(threadIdx.x); i < END / 4; i += THREADS)
        atomicAdd(out, array_at<volatile float>()[i] * zero == 0);
}

// Uses whatever it was given, and so gets only a lower bound.
__global__ void own_size(int *out, int /*launch*/)
{
    int bytes = 0;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    reverse(array_at<int>(), bytes / 4, out);
}

// What the other thread replays: it writes far more than most of the others need.
__global__ void bystander()
{
    for (unsigned i = threadIdx.x; i < 48000 / 4; i += THREADS)
        array_at<volatile int>()[i] = 0;
}

#define KERNEL(name)                                                                               \
    {                                                                                              \
#name, name                                                                                \
    }
static const struct {
    const char *name;
    void (*function)(int *, int);
} kernels[] = {
    KERNEL(floats),           KERNEL(doubles),          KERNEL(transpose),
    KERNEL(pipeline),         KERNEL(two_arrays),       KERNEL(per_thread),
    KERNEL(off_by_one),       KERNEL(growing),          KERNEL(atomic),
    KERNEL(generic),          KERNEL(after_static),     KERNEL(matrix),
    KERNEL(barrier),          KERNEL(idle_barrier),     KERNEL(warpgroup),
    KERNEL(bulk_load),        KERNEL(bulk_store),       KERNEL(neighbour),
    KERNEL(own_size),         KERNEL(tensor_load),      KERNEL(tensor_stages),
    KERNEL(tensor_multicast), KERNEL(static_array<32>), KERNEL(static_array<33>),
    KERNEL(times_zero),
};

static void make_tile_map()
{
    static int values[TILE_ROWS * TILE_COLUMNS];
    for (int i = 0; i < TILE_ROWS * TILE_COLUMNS; i++)
        values[i] = i % 7;
    void *tile = nullptr;
    cudaMalloc(&tile, TILE_BYTES);
    cudaMemcpy(tile, values, TILE_BYTES, cudaMemcpyHostToDevice);
    auto encode = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuTensorMapEncodeTiled"));
    const cuuint64_t sizes[] = {TILE_COLUMNS, TILE_ROWS};
    const cuuint64_t row_bytes[] = {TILE_COLUMNS * sizeof(int)};
    const cuuint32_t box[] = {TILE_COLUMNS, TILE_ROWS};
    const cuuint32_t steps[] = {1, 1};
    CUtensorMap map;
    encode(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, tile, sizes, row_bytes, box, steps,
           CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
           CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    cudaMemcpyToSymbol(tile_map, &map, sizeof map);
}

static std::atomic<bool> is_busy, is_done;

// The driver runs a memset with a kernel of its own, which no hook sees.
static void keep_busy(bool with_replays)
{
    constexpr size_t BYTES = 8 << 20;
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t exec = nullptr;
    char *memory = nullptr;
    cudaMalloc(&memory, 2 * BYTES);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
    bystander<<<200, THREADS, 48000, stream>>>();
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph, 0);
    while (!is_done) {
        if (with_replays) {
            cudaGraphLaunch(exec, stream);
        } else {
            cudaMemsetAsync(memory + 1, 1, BYTES - 1, stream);
            cudaMemcpyAsync(memory + BYTES, memory, BYTES, cudaMemcpyDeviceToDevice, stream);
        }
        cudaStreamSynchronize(stream);
        is_busy = true;
    }
}

static void launch_each_size(const void *function, int *out, char **words)
{
    unsigned blocks = 200;
    std::thread other;
    for (int launch = 0; *words; words++) {
        if (strncmp(*words, "blocks=", 7) == 0) {
            blocks = strtoul(*words + 7, nullptr, 10);
        } else if (strncmp(*words, "beside=", 7) == 0) {
            other = std::thread(keep_busy, strcmp(*words + 7, "replays") == 0);
            while (!is_busy)
                std::this_thread::yield();
        } else {
            int bytes = static_cast<int>(strtol(*words, nullptr, 10));
            void *arguments[] = {&out, &launch};
            if (bytes > 49152)
                cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
            cudaLaunchKernel(function, blocks, THREADS, arguments, bytes, nullptr);
            launch++;
        }
    }
    is_done = true;
    if (other.joinable())
        other.join();
}

int main(int argc, char **argv)
{
    int *out = nullptr;
    if (argc < 2 || cudaMalloc(&out, 2 * sizeof(int) * OUTPUTS) != cudaSuccess)
        return 69;
    cudaMemset(out, 0, sizeof(int) * OUTPUTS);
    make_tile_map();
    for (const auto &kernel : kernels)
        if (strcmp(argv[1], kernel.name) == 0)
            launch_each_size(reinterpret_cast<const void *>(kernel.function), out, argv + 2);
    static int results[OUTPUTS];
    cudaError_t error = cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
    long sum = 0;
    for (int result : results)
        sum += result;
    printf("error %d\nsum %ld\n", error, sum);
    return 0;
}
