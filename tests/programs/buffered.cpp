/* Leaves lines in the buffers of several streams, and then has a launch refused. Its arguments are
 * the path of libown.so, and what else the program is doing meanwhile. */
#include <atomic>
#include <cstdio>
#include <dlfcn.h>
#include <iostream>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

static FILE *write_lines(FILE *stream)
{
    for (int line = 0; line < 100; line++)
        fprintf(stream, "line %d\n", line);
    return stream;
}

/* Returns once another thread holds the stream's lock, and is about to make the call. */
template <typename Call> static void hold(FILE *stream, Call call)
{
    static std::atomic<bool> is_held;
    is_held = false;
    std::thread([=] {
        flockfile(stream);
        is_held = true;
        call();
    }).detach();
    while (!is_held)
        std::this_thread::yield();
}

static FILE *open_pipe(const char *mode)
{
    int ends[2];
    return pipe(ends) == 0 ? fdopen(ends[mode[0] == 'w'], mode) : nullptr;
}

int main(int, char **arguments)
{
    auto run = reinterpret_cast<int (*)(long)>(dlsym(dlopen(arguments[1], RTLD_NOW), "run"));
    std::string meanwhile = arguments[2];
    FILE *file = write_lines(fopen("file.txt", "w"));
    if (meanwhile == "forking") {
        if (pid_t child = fork()) {
            int status = 0;
            waitpid(child, &status, 0);
            return WEXITSTATUS(status);
        }
        write_lines(fopen("child.txt", "w"));
    }

    std::ios::sync_with_stdio(false);
    for (int line = 0; line < 100; line++)
        std::clog << "line " << line << '\n';
    write_lines(stdout);

    if (meanwhile == "holding-locks") {
        hold(file, pause);
        hold(stdout, pause);
    } else if (meanwhile == "holding-the-list") {
        /* fflush(NULL) takes the list's lock, and begins with the newest stream. It gets past the
         * marker, and waits for ever at the reader's. */
        FILE *input = open_pipe("r");
        hold(input, [=] { fgetc(input); });
        run(1024); /* the driver may open streams as it starts, which it cannot do later */
        FILE *marker = write_lines(fopen("marker.txt", "w"));
        std::thread([] { fflush(nullptr); }).detach();
        while (lseek(fileno(marker), 0, SEEK_CUR) == 0)
            std::this_thread::yield();
    } else if (meanwhile == "filling-a-pipe") {
        FILE *output = open_pipe("w");
        fputs("more", output);
        hold(output, [=] {
            while (true)
                fputs("more", output);
        });
    }
    run(65536);
    return 0;
}
