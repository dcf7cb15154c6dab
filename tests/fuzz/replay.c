/* Stands in for libFuzzer: gives the target each file that is named. */
#include "fuzz.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    static uint8_t input[64 * 1024];
    demand(argc > 1);
    LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        FILE *file = fopen(argv[i], "rb");
        demand(file);
        size_t size = fread(input, 1, sizeof input, file);
        demand(feof(file));
        fclose(file);
        LLVMFuzzerTestOneInput(input, size);
    }
    return 0;
}
