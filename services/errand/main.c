/* Does the one Errand in the file that is its standard input. See lib/notify/errand.h. */
#include "base/pb.h"
#include "perform.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void
end_own_group(int signal G_GNUC_UNUSED)
{
    kill(-getpid(), SIGKILL);
}

int
main(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) input = g_mapped_file_new_from_fd(STDIN_FILENO, FALSE, NULL);
    pb_autofree Errand *errand = NULL;

    if (input != NULL)
        errand = pb_unpack(PB_TYPE(errand), g_mapped_file_get_contents(input),
                           g_mapped_file_get_length(input));
    if (errand == NULL) {
        fputs("nightshift-errand is started by Nightshift's services\n", stderr);
        return 2;
    }
    signal(SIGTERM, end_own_group);
    if (perform_errand(errand, &error))
        return 0;
    fputs(error->message, stderr);
    return 1;
}
