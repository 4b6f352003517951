/* nightshift-agent: works the queue of runs. It is the only service that calls a model. */
#include "runner.h"
#include "trial.h"

int
main(int argc, char **argv)
{
    if (argc == 3 && g_str_equal(argv[1], TRIAL_ARGUMENT))
        return trial_main(argv[2]);
    return service_main(&runner_class, argc, argv);
}
