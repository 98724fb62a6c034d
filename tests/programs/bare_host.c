/* A program that is not linked to CUDA. Usage: bare_host [deep|namespace|local LIBRARY CALL]
 * With no arguments it prints what it can find out about a preload. */
#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static int entries_in(const char *path)
{
    int count = -2;
    DIR *folder = opendir(path);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        printf("dlerror %d\n", dlerror() != NULL);
        printf("threads %d\n", entries_in("/proc/self/task"));
        printf("descriptors %d\n", entries_in("/proc/self/fd"));
        printf("driver %d\n", dlsym(RTLD_DEFAULT, "cuLaunchKernel") != NULL);
        printf("dlerror %d\n", dlerror() != NULL);
        printf("runtime %d\n", dlsym(RTLD_DEFAULT, "cudaLaunchKernel") != NULL);
        printf("self %d\n", dlsym(dlopen(NULL, RTLD_NOW), "cuInit") != NULL);
        printf("next %d\n", dlsym(RTLD_NEXT, "cuInit") != NULL);
        return 0;
    }
    int flags = RTLD_NOW | (strcmp(argv[1], "deep") == 0 ? RTLD_DEEPBIND : 0);
    void *library = strcmp(argv[1], "namespace") == 0 ? dlmopen(LM_ID_NEWLM, argv[2], flags)
                                                      : dlopen(argv[2], flags);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    printf("%s %d\n", argv[3], ((int (*)(long))dlsym(library, argv[3]))(0));
    return 0;
}
