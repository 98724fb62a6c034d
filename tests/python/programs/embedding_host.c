/* An application that embeds Python, so that sys.executable is the application. It notes each of
 * its starts in the file `starts`. */
#include <stdio.h>

int Py_BytesMain(int count, char **arguments);

int main(int count, char **arguments)
{
    FILE *starts = fopen("starts", "a");
    fputs("started\n", starts);
    fclose(starts);
    return Py_BytesMain(count, arguments);
}
