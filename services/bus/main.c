/* The bus: only a proxy. It keeps nothing, so any signal may end it. */
#include "base/log.h"
#include "base/site.h"
#include "proxy.h"

int
main(void)
{
    g_autoptr(GError) error = NULL;

    log_init("bus");
    if (site_state() == NULL)
        g_warning(SITE_STATE_VARIABLE " must name the state folder");
    else if (!proxy_run(&error))
        g_warning("%s", error->message);
    return 1;
}
