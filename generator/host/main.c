/* The entry point of the `tenon` command. */
#include "host.h"

int main(int argc, char **argv)
{
    return host_run("return require('main')({ ... })", argc, argv);
}
