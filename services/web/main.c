#include "web.h"

int
main(int argc, char **argv)
{
    return service_main(&web_class, argc, argv);
}
