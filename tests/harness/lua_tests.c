/* The generator's host, running lua_tests.lua in place of the command line. */
#include "host.h"

int main(int argc, char **argv)
{
    return host_run("return assert(loadfile([==[" RUNNER "]==]))(...)", argc, argv);
}
