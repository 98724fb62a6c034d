/* Several threads start the driver at once, as those of a server do. Prints cuInit's results. */
#include <cuda.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

static void *start_driver(void *unused)
{
    (void)unused;
    return (void *)(uintptr_t)cuInit(0);
}

int main(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, start_driver, NULL);
    for (int i = 0; i < 4; i++) {
        void *result;
        pthread_join(threads[i], &result);
        printf("init %d\n", (int)(uintptr_t)result);
    }
    return 0;
}
